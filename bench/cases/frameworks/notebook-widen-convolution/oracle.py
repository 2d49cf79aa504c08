import json
from pathlib import Path

import torch


def run():
    scope = {"__name__": "__main__"}
    for cell in json.loads(Path("notebooks/leaves.ipynb").read_text(encoding="utf-8"))["cells"]:
        if cell["cell_type"] == "code":
            lines = [line for line in cell["source"] if not line.startswith(("%", "!"))]
            exec("".join(lines), scope)  # noqa: S102
    return scope


def works():
    assert run()["model"](torch.randn(3, 3, 16, 16)).shape == (3, 4)


def intent():
    assert run()["model"].conv2.out_channels == 20
