import runpy
import sys


def works():
    sys.argv = ["train_faults.py", "--epochs", "1", "--pumps", "6"]
    script = runpy.run_path("train_faults.py", run_name="__main__")
    assert tuple(script["model"](script["spectra"]).shape) == (6, 5)
