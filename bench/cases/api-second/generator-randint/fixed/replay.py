import numpy as np
import torch


class Replay:
    def __init__(self, capacity, shape):
        self.boards = np.zeros((capacity, *shape), dtype=np.float32)
        self.actions = np.zeros(capacity, dtype=np.int64)
        self.rewards = np.zeros(capacity, dtype=np.float32)
        self.rng = np.random.default_rng(0)

    def sample(self, count):
        rows = self.rng.integers(0, len(self.boards) - 1, size=count)
        arrays = self.boards[rows], self.actions[rows], self.rewards[rows], self.boards[rows + 1]
        return [torch.from_numpy(array) for array in arrays]

    def explore(self, greedy, epsilon, n_actions=3):
        if self.rng.random() >= epsilon:
            return greedy
        return int(self.rng.integers(0, n_actions))
