import tempfile

import lightning as L
import numpy as np
import torch


def train():
    """Fits for two steps on made-up recordings and returns the model."""
    from activity import data, module

    torch.manual_seed(0)
    random = np.random.default_rng(0)
    columns = {name: random.normal(size=(6, 100)) for name in data.CHANNELS}
    model = module.ActivityModel()
    with tempfile.TemporaryDirectory() as folder:
        np.savez(f"{folder}/windows.npz", activity=np.arange(6) % len(data.ACTIVITIES), **columns)
        trainer = L.Trainer(max_steps=2, accelerator="cpu", barebones=True, default_root_dir=folder)
        trainer.fit(model, datamodule=data.Windows(f"{folder}/windows.npz", batch_size=3))
    return model


def run():
    model = train()
    assert model(model.example_input_array).shape == (2, 5)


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
