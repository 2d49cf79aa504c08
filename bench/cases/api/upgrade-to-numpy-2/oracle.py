from pathlib import Path

import numpy as np


def works():
    from run import main

    assert np.isfinite(list(main().values())).all()


def intent():
    from forecast.metrics import report

    assert "numpy==2.4.6" in Path("requirements.txt").read_text()
    assert report(np.array([1.0, 3.0]), np.array([0.0, 2.0]))["mape"] == 0.5
