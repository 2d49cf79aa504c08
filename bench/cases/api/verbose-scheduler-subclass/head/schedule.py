from torch.optim import lr_scheduler


class ReduceLROnPlateau(lr_scheduler.ReduceLROnPlateau):
    """Brings back the `verbose` option that torch dropped."""

    def __init__(self, optimizer, verbose=False, **kwargs):
        super().__init__(optimizer, **kwargs)
        self.announce = verbose

    def step(self, metrics):
        before = self.optimizer.param_groups[0]["lr"]
        super().step(metrics)
        after = self.optimizer.param_groups[0]["lr"]
        if self.announce and after < before:
            print(f"learning rate is now {after:.2e}")
