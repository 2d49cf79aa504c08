import runpy

import torch


def train():
    """Trains for two steps and returns the model."""
    torch.manual_seed(0)
    return runpy.run_path("train.py")["train"](samples=4, batch_size=2)


def run():
    image, mask = runpy.run_path("discs.py")["Discs"](1)[0]
    assert train()(image[None]).shape == (1, 3, *mask.shape)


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
    model = train()
    assert model.refine1[0].weight.grad is not None
    assert model.refine2[0].weight.grad is not None
