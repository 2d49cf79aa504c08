import argparse

import torch
from torch import nn
from torch.utils.data import DataLoader

from cifar import Cifar
from net import LeNet, SmallNet

parser = argparse.ArgumentParser()
parser.add_argument("--data", default="data")
parser.add_argument("--arch", choices=["small", "lenet"], default="small")
parser.add_argument("--crop", type=int, default=32)
parser.add_argument("--batch-size", type=int, default=64)
parser.add_argument("--epochs", type=int, default=30)
parser.add_argument("--lr", type=float, default=0.05)
parser.add_argument("--out", default="model.pt")
args = parser.parse_args()

loader = DataLoader(Cifar(args.data, args.crop), batch_size=args.batch_size, shuffle=True)
model = SmallNet() if args.arch == "small" else LeNet()
criterion = nn.CrossEntropyLoss()
optimizer = torch.optim.SGD(model.parameters(), lr=args.lr, momentum=0.9)
scheduler = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, args.epochs)

for epoch in range(args.epochs):
    model.train()
    total = 0.0
    for images, labels in loader:
        optimizer.zero_grad()
        loss = criterion(model(images), labels)
        loss.backward()
        optimizer.step()
        total += loss.item()
    scheduler.step()
    print(epoch, total / len(loader))

torch.save(model.state_dict(), args.out)
