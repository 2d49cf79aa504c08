import numpy as np


class EarlyStopping:
    def __init__(self, patience):
        self.patience = patience
        self.best = np.inf
        self.stale = 0

    def should_stop(self, loss):
        self.stale = 0 if loss < self.best else self.stale + 1
        self.best = min(self.best, loss)
        return self.stale >= self.patience
