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


def works():
    run()


def intent():
    norm = train().backbone.blocks[0].norm
    assert isinstance(norm, (torch.nn.LayerNorm, torch.nn.GroupNorm))
