import numpy as np
import torch


def run():
    import fit
    from dataset import Windows

    loader = torch.utils.data.DataLoader(Windows(np.random.rand(60, 5)), 4, drop_last=True)
    model = fit.make_model()
    assert np.isfinite(fit.train_epoch(model, loader, torch.optim.Adam(model.parameters())))
    past, rain, flow = next(iter(loader))
    assert model.eval()(past, rain).shape == flow.shape == (4, 7)
    return model, (past, rain)


def works():
    torch.manual_seed(0)
    np.random.seed(0)
    model, x = run()


def intent():
    torch.manual_seed(0)
    np.random.seed(0)
    model, x = run()
    model.train()
    assert not torch.equal(model(*x), (model.encoder.reset(), model(*x))[1])
