import torch


def trained():
    from cells.learn import Learner

    torch.manual_seed(0)
    learner = Learner()
    learner.run(epochs=1)
    learner.model.eval()
    return learner


def works():
    from cells.cycles import simulated_cells

    learner, cells = trained(), simulated_cells(6)
    together = learner.loss(*cells[:])
    apart = torch.stack([learner.loss(*cells[i : i + 1]) for i in range(6)]).mean()
    assert torch.allclose(together, apart, atol=1e-6), "a batch's loss is not the mean of its cells' losses"
