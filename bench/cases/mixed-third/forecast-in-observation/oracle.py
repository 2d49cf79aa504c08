import runpy
import sys

import torch


def run():
    sys.argv = ["ppo.py"]
    script = runpy.run_path("ppo.py", run_name="__main__")
    assert all(p.isfinite().all() for p in script["agent"].parameters())
    return script


def works():
    run()


def intent():
    assert run()["env"].reset().shape == (4, 7)
