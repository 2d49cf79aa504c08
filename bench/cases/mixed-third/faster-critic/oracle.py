import runpy
import sys

import torch


def run():
    sys.argv = ["ppo.py"]
    script = runpy.run_path("ppo.py", run_name="__main__")
    assert all(p.isfinite().all() for p in script["agent"].parameters())
    return script


def works():
    from torch.optim.optimizer import register_optimizer_step_post_hook

    script = run()
    stepped = set()

    def poison(optimizer, args, kwargs):
        for group in optimizer.param_groups:
            for p in group["params"]:
                stepped.add(p)
                if p.grad is not None:
                    p.grad.fill_(float("nan"))

    register_optimizer_step_post_hook(poison)
    script["update"](*script["collect"]())
    assert all(p.isfinite().all() for p in script["agent"].parameters()), "old gradients were used again"
    assert stepped == set(script["agent"].parameters())


def intent():
    script = run()
    assert script["vf_opt"].param_groups[0]["lr"] == 1e-3 and script["vf_opt"].state
