import torch
from torch.utils.data import DataLoader

from cells.cycles import SENSORS, simulated_cells
from cells.estimator import LifeEstimator


class Learner:
    def __init__(self, lr=0.01):
        self.model = LifeEstimator(SENSORS)
        self.optimizer = torch.optim.RMSprop(self.model.parameters(), lr=lr)

    def loss(self, readings, life):
        error = self.model(readings) - life
        return error.pow(2).mean()

    def run(self, epochs):
        loader = DataLoader(simulated_cells(), batch_size=8, shuffle=True)
        for _ in range(epochs):
            for readings, life in loader:
                self.optimizer.zero_grad()
                self.loss(readings, life).backward()
                self.optimizer.step()


if __name__ == "__main__":
    Learner().run(epochs=40)
