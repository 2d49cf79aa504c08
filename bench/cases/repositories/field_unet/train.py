import torch
import torch.nn.functional as F
from torch.utils.data import DataLoader

from landcover.tiles import BANDS, ToyTiles
from landcover.unet import UNet


def main(epochs=2, lr=1e-3):
    loader = DataLoader(ToyTiles(), batch_size=4, shuffle=True)
    net = UNet(bands=BANDS)
    optim = torch.optim.Adam(net.parameters(), lr=lr)
    for epoch in range(epochs):
        for image, mask in loader:
            logits = net(image)
            loss = F.cross_entropy(logits, mask)
            optim.zero_grad()
            loss.backward()
            optim.step()
        print(f"epoch {epoch} loss {loss.item():.3f}")
    return net


if __name__ == "__main__":
    main()
