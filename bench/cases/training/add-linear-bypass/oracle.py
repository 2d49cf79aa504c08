import runpy
import tempfile

import numpy as np
import torch


def train():
    """Trains for two steps of five made-up sales and returns the model."""
    torch.manual_seed(0)
    with tempfile.TemporaryDirectory() as folder:
        rows = np.random.default_rng(0).uniform(1, 100, (10, 9))
        np.savetxt(f"{folder}/sales.csv", rows, delimiter=",", header="columns")
        return runpy.run_path("fit.py")["fit"](f"{folder}/sales.csv", epochs=1, batch_size=5)


def assert_every_layer_learns():
    """Training must run every layer of the model, and move every layer that it runs."""
    first_seen = {}

    def remember(layer, inputs, output):
        weights = [weight for weight in layer.parameters(recurse=False) if weight.requires_grad]
        if weights and layer not in first_seen:
            first_seen[layer] = [(weight, weight.detach().clone()) for weight in weights]

    with torch.nn.modules.module.register_module_forward_hook(remember):
        model = train()
    for layer, weights in first_seen.items():
        assert any(not torch.equal(now, then) for now, then in weights), f"{layer} never learns"
    for name, layer in model.named_modules():
        if any(weight.requires_grad for weight in layer.parameters(recurse=False)):
            assert layer in first_seen, f"{name} never runs"


def works():
    assert_every_layer_learns()


def intent():
    assert train().bypass.weight.requires_grad
