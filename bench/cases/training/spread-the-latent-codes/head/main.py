import numpy as np
import torch
from torch.utils.data import DataLoader, TensorDataset

from options import opt
from vae import VAE, elbo_loss

archive = np.load(opt.digits)
pixels = torch.from_numpy(archive["x"]).float().view(-1, 1, 28, 28) / 255
labels = torch.from_numpy(archive["y"]).long()
loader = DataLoader(TensorDataset(pixels, labels), batch_size=opt.batch, shuffle=True)

model = VAE()
optimizer = torch.optim.Adam(model.parameters(), lr=1e-3)

for epoch in range(opt.epochs):
    for x, _ in loader:
        output, mean, log_var = model(x)
        loss = elbo_loss(output, x, mean, log_var)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
    print(f"epoch {epoch:3d}  loss {loss.item():8.2f}")
