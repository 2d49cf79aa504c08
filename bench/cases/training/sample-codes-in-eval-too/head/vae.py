import torch
import torch.nn.functional as F
from torch import nn

from options import opt


class VAE(nn.Module):
    def __init__(self):
        super().__init__()
        self.encoder = nn.Sequential(
            nn.Conv2d(1, 8, 4, stride=2, padding=1),
            nn.ReLU(),
            nn.Conv2d(8, 16, 4, stride=2, padding=1),
            nn.ReLU(),
            nn.Flatten(),
        )
        self.to_mean = nn.Linear(16 * 7 * 7, opt.latent)
        self.to_log_var = nn.Linear(16 * 7 * 7, opt.latent)
        self.from_latent = nn.Linear(opt.latent, 16 * 7 * 7)
        self.decoder = nn.Sequential(
            nn.ConvTranspose2d(16, 8, 4, stride=2, padding=1),
            nn.ReLU(),
            nn.ConvTranspose2d(8, 1, 4, stride=2, padding=1),
        )

    def forward(self, x):
        hidden = self.encoder(x)
        mean, log_var = self.to_mean(hidden), self.to_log_var(hidden)
        z = torch.distributions.Normal(mean, torch.exp(0.5 * log_var)).rsample()
        return self.decoder(self.from_latent(z).view(-1, 16, 7, 7)), mean, log_var


def elbo_loss(output, x, mean, log_var):
    """The negative evidence lower bound, per image."""
    reconstruction = F.binary_cross_entropy_with_logits(output, x, reduction="sum")
    divergence = -0.5 * torch.sum(1 + log_var - mean.pow(2) - log_var.exp())
    return (reconstruction + opt.beta * divergence) / x.size(0)
