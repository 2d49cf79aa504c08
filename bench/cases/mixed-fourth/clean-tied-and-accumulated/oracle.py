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
    import train
    from molgpt import GPTConfig, MolGPT, TrainConfig
    from torch.optim.optimizer import register_optimizer_step_pre_hook

    net, fresh = MolGPT(GPTConfig()), []
    weight = net.lm_head.weight
    weight.register_hook(lambda grad: fresh.append(grad.clone()))

    def check(*_):
        assert torch.allclose(weight.grad, sum(fresh), atol=1e-6), "the step does not use just its own gradients"
        fresh.clear()

    handle = register_optimizer_step_pre_hook(check)
    train.fit(net, TrainConfig(steps=3))
    handle.remove()
