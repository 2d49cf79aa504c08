import torch


def train():
    from charlm.train import train

    return train()


def works():
    from charlm.sample import generate

    assert generate(train(), torch.zeros(3, 2, dtype=torch.long), steps=4).shape == (3, 6)


def intent():
    block, x = train().eval().blocks[0], torch.randn(2, 3, 32)
    torch.nn.init.zeros_(block.attention.out_proj.weight)
    torch.nn.init.zeros_(block.attention.out_proj.bias)
    h = block.norm2(x)
    expected = x + block.down(torch.nn.functional.silu(block.gate(h)) * block.up(h))
    assert torch.allclose(block(x, None), expected, atol=1e-5)
