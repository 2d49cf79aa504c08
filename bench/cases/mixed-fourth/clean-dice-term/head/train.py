import torch
import torch.nn.functional as F
from torch.utils.data import DataLoader

from landcover.losses import dice_loss
from landcover.tiles import BANDS, ToyTiles
from landcover.unet import UNet


def main(epochs=2, lr=1e-3):
    loader = DataLoader(ToyTiles(), batch_size=4, shuffle=True)
    net = UNet(bands=BANDS)
    optim = torch.optim.Adam(net.parameters(), lr=lr)
    for epoch in range(epochs):
        for image, mask in loader:
            logits = net(image)
            probs = logits.softmax(dim=1)
            loss = F.cross_entropy(logits, mask) + dice_loss(probs, mask)
            optim.zero_grad()
            loss.backward()
            optim.step()
        accuracy = (logits.argmax(1) == mask).float().mean()
        print(f"epoch {epoch} loss {loss.item():.3f} accuracy {accuracy:.2f}")
    return net


if __name__ == "__main__":
    main()
