import json
from pathlib import Path


def run():
    scope = {}
    for cell in json.loads(Path("notebooks/mergers.ipynb").read_text(encoding="utf-8"))["cells"]:
        if cell["cell_type"] == "code":
            lines = "".join(cell["source"]).splitlines()
            exec("\n".join(line for line in lines if not line.startswith(("%", "!"))), scope)
    return scope


def works():
    scope = run()
    assert tuple(scope["model"](scope["cutouts"]).shape) == scope["merging"].shape


def intent():
    assert any("MaxPool" in type(layer).__name__ for layer in run()["model"].layers)
