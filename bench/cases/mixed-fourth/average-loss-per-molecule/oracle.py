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
    y = x.clone()
    y[0, 4:] = 0
    each = torch.stack([model(x[i : i + 1], y[i : i + 1])[1] for i in range(3)])
    assert torch.allclose(model(x, y)[1], each.mean(), atol=1e-4)
