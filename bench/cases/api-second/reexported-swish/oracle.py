import torch


def works():
    from upscaler.fit import fit, load_config

    model, _ = fit(load_config())
    assert model(torch.rand(5, 3, 8, 14)).shape == (5, 3, 8 * model.scale, 14 * model.scale)


def intent():
    from upscaler.blocks import ResidualBlock

    block, x = ResidualBlock(4), torch.randn(2, 4, 5, 5)
    hidden = block.first(x)
    assert torch.allclose(block(x), x + 0.1 * block.second(hidden * hidden.sigmoid()), atol=1e-6)
