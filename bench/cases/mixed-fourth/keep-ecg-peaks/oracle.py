import numpy as np
import torch


def run():
    from cardionet import predict, train
    from cardionet.config import load_config
    from cardionet.data import Records
    from cardionet.models import build_model

    cfg = load_config()
    data = Records(np.random.randn(7, 1000, 12), np.random.randint(0, 2, (7, 5)), cfg["data"]["length"])
    loader = torch.utils.data.DataLoader(data, 4)
    model = build_model(cfg)
    optimizer = train.build_optimizer(model, cfg["train"])
    assert np.isfinite(train.run_epoch(model, loader, optimizer))
    held = {id(p) for group in optimizer.param_groups for p in group["params"]}
    for name, p in model.named_parameters():
        assert not p.requires_grad or (id(p) in held and p.grad is not None), f"{name} is not trained"
    x, _ = next(iter(loader))
    assert all(0 <= p <= 1 for p in predict.diagnose(model, x[0]).values())
    assert model.eval()(x).shape == (4, 5)
    return model, x


def works():
    torch.manual_seed(0)
    np.random.seed(0)
    model, x = run()


def intent():
    torch.manual_seed(0)
    np.random.seed(0)
    model, x = run()
    assert model.pool(torch.randn(2, 48, 9)).shape == (2, 96)
