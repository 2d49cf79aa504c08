import runpy
import sys

import torch


def run():
    sys.argv = ["ppo.py"]
    script = runpy.run_path("ppo.py", run_name="__main__")
    assert all(p.isfinite().all() for p in script["agent"].parameters())
    return script


def works():
    from torch.overrides import TorchFunctionMode

    class NoSquare(TorchFunctionMode):
        def __torch_function__(self, func, types, args=(), kwargs=None):
            out = func(*args, **(kwargs or {}))
            assert not (isinstance(out, torch.Tensor) and out.shape == (16, 16)), "every ratio meets every advantage"
            return out

    script = run()
    with NoSquare():
        script["update"](*script["collect"]())


def intent():
    script = run()
    called = []
    scope = script["update"].__globals__
    whiten = scope["whiten"]
    scope["whiten"] = lambda x: called.append(1) or whiten(x)
    script["update"](*script["collect"]())
    assert called
