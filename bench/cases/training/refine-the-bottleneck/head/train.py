import torch
from torch.utils.data import DataLoader

from discs import Discs
from losses import segmentation_loss
from unet import UNet


def train(samples=600, batch_size=6):
    model = UNet()
    optimizer = torch.optim.Adam(model.parameters(), lr=5e-4)
    for images, masks in DataLoader(Discs(samples), batch_size=batch_size):
        loss = segmentation_loss(model(images), masks)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
    return model


if __name__ == "__main__":
    torch.save(train().state_dict(), "unet.pt")
