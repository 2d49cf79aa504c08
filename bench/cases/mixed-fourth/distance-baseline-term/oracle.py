import numpy as np
import torch


def run():
    import run as script
    from eta.features import simulate

    trainer = script.main(epochs=1)
    assert np.isfinite(trainer.history[-1])
    return trainer.model.eval(), (trainer, simulate(5).tensors)


def works():
    torch.manual_seed(0)
    np.random.seed(0)
    model, x = run()
    trainer, batch = x
    each = torch.stack([trainer.compute_loss([t[i : i + 1] for t in batch]) for i in range(5)])
    assert torch.allclose(trainer.compute_loss(batch), each.mean(), atol=1e-5), "the loss compares different trips"


def intent():
    torch.manual_seed(0)
    np.random.seed(0)
    model, x = run()
    assert model.baseline.weight.grad is not None
