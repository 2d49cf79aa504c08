import torch

from relief.hourglass import Hourglass
from relief.losses import depth_loss


def scenes(batches, size=4):
    for _ in range(batches):
        measured = 1 + torch.rand(size, 1, 16, 24)
        yield torch.rand(size, 3, 16, 24) / measured, measured


def train(batches=400):
    net = Hourglass()
    optimizer = torch.optim.SGD(net.parameters(), lr=0.02, momentum=0.9)
    for photo, measured in scenes(batches):
        optimizer.zero_grad()
        loss = depth_loss(net(photo), measured)
        loss.backward()
        optimizer.step()
    return net


if __name__ == "__main__":
    torch.save(train().state_dict(), "hourglass.pt")
