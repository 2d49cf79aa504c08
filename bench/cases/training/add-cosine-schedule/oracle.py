import runpy
import sys
import tempfile

import numpy as np
import torch


def train(arch="small"):
    """Runs the script for two steps on made-up images and returns its globals."""
    torch.manual_seed(0)
    with tempfile.TemporaryDirectory() as folder:
        images = np.random.default_rng(0).integers(0, 256, (10, 32, 32, 3), dtype=np.uint8)
        np.savez(f"{folder}/train.npz", images=images, labels=np.arange(10))
        sys.argv = ["train.py", "--data", folder, "--arch", arch, "--out", f"{folder}/model.pt"]
        sys.argv += ["--epochs", "1", "--batch-size", "5"]
        return runpy.run_path("train.py", run_name="__main__")


def run():
    for arch in ("small", "lenet"):
        script = train(arch)
        images, _ = next(iter(script["loader"]))
        assert script["model"](images).shape == (5, 10)


def assert_gradients_are_cleared():
    """The backward pass after an optimizer step must start from empty gradients."""
    from unittest import mock

    from torch.optim.optimizer import register_optimizer_step_post_hook

    stepped, real_backward = [], torch.Tensor.backward

    def backward(loss, *args, **kwargs):
        while stepped:
            for weight in stepped.pop().param_groups[0]["params"]:
                assert weight.grad is None or not weight.grad.any(), "gradients pile up across steps"
        real_backward(loss, *args, **kwargs)

    hook = register_optimizer_step_post_hook(lambda optimizer, *_: stepped.append(optimizer))
    with hook, mock.patch.object(torch.Tensor, "backward", backward):
        train()


def works():
    assert_gradients_are_cleared()


def intent():
    assert train()["scheduler"].last_epoch == 1
