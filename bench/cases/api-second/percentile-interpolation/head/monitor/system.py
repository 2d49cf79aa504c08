import lightning as L
import torch

from monitor.coders import Decoder, Encoder


class TurbineVAE(L.LightningModule):
    def __init__(self, sensors=17, latent=5, beta=0.25):
        super().__init__()
        self.save_hyperparameters()
        self.encoder = Encoder(sensors, latent)
        self.decoder = Decoder(latent, sensors)

    def forward(self, reading):
        mean, log_var = self.encoder(reading)
        code = mean + torch.randn_like(mean) * (0.5 * log_var).exp()
        return self.decoder(code), mean, log_var

    def training_step(self, batch, batch_idx):
        (reading,) = batch
        rebuilt, mean, log_var = self(reading)
        divergence = 0.5 * (mean**2 + log_var.exp() - 1 - log_var).mean()
        return (rebuilt - reading).pow(2).mean() + self.hparams.beta * divergence

    def configure_optimizers(self):
        return torch.optim.Adam(self.parameters(), lr=1e-3)
