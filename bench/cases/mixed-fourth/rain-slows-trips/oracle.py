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


def intent():
    torch.manual_seed(0)
    np.random.seed(0)
    model, x = run()
    cats, nums, _ = x[1]
    assert cats.shape[1] == nums.shape[1] == 4
    wet = nums.clone()
    wet[:, 3] += 3
    assert not torch.equal(model(cats, nums), model(cats, wet))
