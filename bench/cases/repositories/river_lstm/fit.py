import torch
import torch.nn.functional as F
from torch.utils.data import DataLoader

import settings
from dataset import Windows, read_table
from model import FlowForecaster


def train_epoch(model, loader, opt):
    model.train()
    running = 0.0
    for past, rain, flow in loader:
        opt.zero_grad()
        loss = F.mse_loss(model(past, rain), flow)
        loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        opt.step()
        running += loss.item()
    return running / len(loader)


def make_model():
    return FlowForecaster(settings.N_FEATURES, settings.HIDDEN)


def main():
    windows = Windows(read_table(settings.CSV_PATH))
    loader = DataLoader(windows, batch_size=settings.BATCH_SIZE, shuffle=True, drop_last=True)
    model = make_model()
    opt = torch.optim.Adam(model.parameters(), lr=settings.LR)
    for epoch in range(settings.EPOCHS):
        print(f"{epoch:3d} mse={train_epoch(model, loader, opt):.4f}")
    torch.save(model.state_dict(), "flow.pt")


if __name__ == "__main__":
    main()
