import argparse

import torch
from torch import nn, optim

from data import make_loaders
from evaluate import evaluate
from model import DigitNet

parser = argparse.ArgumentParser(description="Train a digit classifier")
parser.add_argument("--epochs", type=int, default=2)
parser.add_argument("--batch-size", type=int, default=8)
parser.add_argument("--lr", type=float, default=0.02)
args = parser.parse_args()

torch.manual_seed(0)
train_loader, valid_loader = make_loaders(args.batch_size)
model = DigitNet()
criterion = nn.CrossEntropyLoss()
optimizer = optim.SGD(model.parameters(), lr=args.lr, momentum=0.9)

for epoch in range(args.epochs):
    model.train()
    for images, labels in train_loader:
        optimizer.zero_grad()
        criterion(model(images), labels).backward()
        optimizer.step()
    metrics = evaluate(model, valid_loader)
    print(f"epoch {epoch}: {metrics}")
