import runpy
import sys

import torch
from torch.optim.optimizer import register_optimizer_step_pre_hook


def train():
    torch.manual_seed(0)
    sys.argv = ["gan.py", "--epochs", "8", "--sprites", "4", "--lr", "0"]
    sizes = {}

    def record(optimizer, *_):
        sizes.setdefault(optimizer, []).append(optimizer.param_groups[0]["params"][-1].grad.norm().item())

    hook = register_optimizer_step_pre_hook(record)
    script = runpy.run_path("gan.py", run_name="__main__")
    hook.remove()
    return script, sizes


def works():
    script, sizes = train()
    assert len(sizes) == 2
    # The weights stand still, so a gradient that keeps growing is a sum of old ones.
    for seen in sizes.values():
        assert 0 < seen[-1] < 3 * seen[0], "gradients pile up from step to step"
    judge = script["discriminator"]
    with torch.no_grad():
        list(judge.parameters())[-1].fill_(-20)
        loss = script["criterion"](judge(script["real"]), torch.zeros(4, 1))
    assert loss < 0.01, "a sure and right verdict still has a high loss"
