import torch
import torch.nn.functional as F
import yaml
from torch.utils.data import DataLoader

from glucose.tcn import GlucoseTCN
from glucose.traces import Traces


def load_config(path="configs/default.yaml"):
    with open(path) as file:
        return yaml.safe_load(file)


def fit(config):
    model = GlucoseTCN(**config["model"])
    loader = DataLoader(Traces(**config["data"]), batch_size=config["batch_size"], shuffle=True)
    optimizer = torch.optim.AdamW(model.parameters(), lr=config["lr"])
    for _ in range(config["epochs"]):
        for history, following in loader:
            loss = F.smooth_l1_loss(model(history), following)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
    return model


if __name__ == "__main__":
    torch.save(fit(load_config()).state_dict(), "glucose.pt")
