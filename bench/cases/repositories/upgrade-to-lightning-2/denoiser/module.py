import lightning.pytorch as pl
import torch
from torch import nn


class Denoiser(pl.LightningModule):
    def __init__(self, bins=24, latent=6, lr=1e-3):
        super().__init__()
        self.save_hyperparameters()
        self.encoder = nn.Sequential(nn.Linear(bins, 16), nn.Tanh(), nn.Linear(16, latent))
        self.decoder = nn.Sequential(nn.Linear(latent, 16), nn.Tanh(), nn.Linear(16, bins))
        self.example_input_array = torch.zeros(2, bins)

    def forward(self, spectra):
        return self.decoder(self.encoder(spectra))

    def training_step(self, batch, batch_idx):
        noisy, clean = batch
        loss = nn.functional.mse_loss(self(noisy), clean)
        self.log("train_loss", loss)
        return loss

    def configure_optimizers(self):
        return torch.optim.Adam(self.parameters(), lr=self.hparams.lr)
