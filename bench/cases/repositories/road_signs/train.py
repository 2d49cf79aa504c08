import argparse
import os

import torch
import torch.nn as nn
from torch.utils.data import DataLoader

import signs
from net import Net

parser = argparse.ArgumentParser(description="Traffic sign classifier")
parser.add_argument("--data", default="data")
parser.add_argument("--img-size", type=int, default=32)
parser.add_argument("--batch-size", type=int, default=64)
parser.add_argument("--epochs", type=int, default=20)
parser.add_argument("--lr", type=float, default=0.01)
args = parser.parse_args()

device = "cuda" if torch.cuda.is_available() else "cpu"
model = Net(signs.NUM_CLASSES).to(device)
criterion = nn.CrossEntropyLoss()
optimizer = torch.optim.SGD(model.parameters(), lr=args.lr, momentum=0.9)


def train(loader):
    model.train()
    total = 0.0
    for images, labels in loader:
        images, labels = images.to(device), labels.to(device)
        optimizer.zero_grad()
        loss = criterion(model(images), labels)
        loss.backward()
        optimizer.step()
        total += loss.item()
    return total / len(loader)


@torch.no_grad()
def validate(loader):
    model.eval()
    correct = 0
    for images, labels in loader:
        correct += (model(images.to(device)).argmax(1).cpu() == labels).sum().item()
    return correct / len(loader.dataset)


if __name__ == "__main__":
    train_set = signs.load(os.path.join(args.data, "train.npz"), args.img_size, augment=True)
    val_set = signs.load(os.path.join(args.data, "val.npz"), args.img_size)
    train_loader = DataLoader(train_set, args.batch_size, shuffle=True)
    val_loader = DataLoader(val_set, args.batch_size)
    for epoch in range(args.epochs):
        loss = train(train_loader)
        print(f"epoch {epoch}: loss {loss:.3f}, accuracy {validate(val_loader):.3f}")
    torch.save(model.state_dict(), "signs.pt")
