import numpy as np
import torch


def run():
    import train
    from molgpt import GPTConfig, MolGPT, TrainConfig

    model = MolGPT(GPTConfig())
    assert np.isfinite(train.fit(model, TrainConfig(steps=2)))
    model.eval()
    x = torch.randint(3, 28, (3, 17))
    other = x.clone()
    other[:, 9:] = torch.randint(3, 28, (3, 8))
    logits = model(x)[0]
    assert logits.shape == (3, 17, model.cfg.vocab_size)
    assert torch.allclose(logits[:, :9], model(other)[0][:, :9], atol=1e-5), "sees later tokens"
    return model, x


def works():
    torch.manual_seed(0)
    np.random.seed(0)
    model, x = run()


def intent():
    torch.manual_seed(0)
    np.random.seed(0)
    model, x = run()
    assert model.blocks[0].attn.q_norm.weight.grad is not None or 'q_norm(' in open('molgpt/attention.py').read()
