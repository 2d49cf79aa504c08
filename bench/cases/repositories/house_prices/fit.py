import torch
import torch.nn.functional as F
from torch.utils.data import DataLoader

from regressor import PriceRegressor
from table import COLUMNS, read_sales


def make_optimizer(model):
    groups = [
        {"params": model.trunk.parameters(), "weight_decay": 0.01},
        {"params": model.head.parameters(), "weight_decay": 0.0},
    ]
    return torch.optim.AdamW(groups, lr=3e-3)


def fit(path="sales.csv", epochs=50, batch_size=128):
    loader = DataLoader(read_sales(path), batch_size=batch_size, shuffle=True)
    model = PriceRegressor(len(COLUMNS))
    optimizer = make_optimizer(model)
    for _ in range(epochs):
        for features, prices in loader:
            loss = F.mse_loss(model(features), prices)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
    return model


if __name__ == "__main__":
    torch.save(fit().state_dict(), "prices.pt")
