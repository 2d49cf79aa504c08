import argparse

import torch
from torch import nn
from torch.utils.data import DataLoader

from nets import Discriminator, Generator
from sprites import mirrored_sprites

parser = argparse.ArgumentParser()
parser.add_argument("--epochs", type=int, default=200)
parser.add_argument("--sprites", type=int, default=512)
parser.add_argument("--batch-size", type=int, default=16)
parser.add_argument("--noise", type=int, default=12)
parser.add_argument("--width", type=int, default=8)
parser.add_argument("--lr", type=float, default=2e-4)
args = parser.parse_args()

loader = DataLoader(mirrored_sprites(args.sprites), batch_size=args.batch_size, shuffle=True)
generator = Generator(args.noise, args.width)
discriminator = Discriminator(args.width)
opt_g = torch.optim.Adam(generator.parameters(), lr=args.lr)
opt_d = torch.optim.Adam(discriminator.parameters(), lr=args.lr)
criterion = nn.BCELoss()

for epoch in range(args.epochs):
    for real in loader:
        ones, zeros = torch.ones(len(real), 1), torch.zeros(len(real), 1)
        fake = generator(torch.randn(len(real), args.noise))

        discriminator.zero_grad()
        loss_d = criterion(discriminator(real), ones) + criterion(discriminator(fake.detach()), zeros)
        loss_d.backward()
        opt_d.step()

        loss_g = criterion(discriminator(fake), ones)
        loss_g.backward()
        opt_g.step()
        generator.zero_grad(set_to_none=True)
    print(f"belief in real sprites: {discriminator(real).mean().item():.0%}")
    print(f"epoch {epoch}: d {loss_d.item():.3f}, g {loss_g.item():.3f}")
