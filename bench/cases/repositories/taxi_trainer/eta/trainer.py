import torch
from torch import nn


class Trainer:
    def __init__(self, model, lr=3e-3, device="cpu"):
        self.model = model.to(device)
        self.device = device
        self.criterion = nn.MSELoss()
        self.optimizer = torch.optim.Adam(self.model.parameters(), lr=lr)
        self.history = []

    def compute_loss(self, batch):
        cats, nums, target = (t.to(self.device) for t in batch)
        pred = self.model(cats, nums)
        return self.criterion(pred, target)

    def training_step(self, batch):
        self.optimizer.zero_grad()
        loss = self.compute_loss(batch)
        loss.backward()
        self.optimizer.step()
        return loss.item()

    @torch.no_grad()
    def evaluate(self, loader):
        self.model.eval()
        return sum(self.compute_loss(batch).item() for batch in loader) / len(loader)

    def fit(self, train_loader, val_loader, epochs):
        for _ in range(epochs):
            self.model.train()
            for batch in train_loader:
                self.training_step(batch)
            self.history.append(self.evaluate(val_loader))
        return self.history
