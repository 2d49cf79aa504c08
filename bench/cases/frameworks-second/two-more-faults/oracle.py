import runpy
import sys


def trained():
    sys.argv = ["train_faults.py", "--epochs", "1", "--pumps", "6"]
    return runpy.run_path("train_faults.py", run_name="__main__")


def works():
    script = trained()
    assert tuple(script["model"](script["spectra"]).shape) == script["labels"].shape


def intent():
    assert trained()["model"].output_shape == (None, 6)
