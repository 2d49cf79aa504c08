import json
from pathlib import Path

import torch


def run():
    scope = {"__name__": "__main__"}
    for cell in json.loads(Path("tagging.ipynb").read_text(encoding="utf-8"))["cells"]:
        if cell["cell_type"] == "code":
            lines = [line for line in cell["source"] if not line.startswith(("%", "!"))]
            exec("".join(lines), scope)  # noqa: S102
    return scope


def works():
    assert run()["tagger"](torch.ones(3, 5, dtype=torch.long)).shape == (3, 5, 6)


def intent():
    lstm = run()["tagger"].lstm
    assert lstm.bidirectional and lstm.input_size == 12
