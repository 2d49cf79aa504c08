import lightning as L
import torch
import torch.nn.functional as F
from torch import nn

from voices.encoder import VoiceEncoder


class CentredSystem(L.LightningModule):
    def __init__(self, mels=20, size=10, speakers=7, momentum=0.9):
        super().__init__()
        self.momentum = momentum
        self.encoder = VoiceEncoder(mels, size)
        self.classifier = nn.Linear(size, speakers)
        self.register_buffer("centre", torch.zeros(size))

    def forward(self, spectrogram):
        embedding = self.encoder(spectrogram)
        if self.training:
            self.centre = self.momentum * self.centre + (1 - self.momentum) * embedding.mean(dim=0)
        return self.classifier(F.normalize(embedding - self.centre, dim=-1))

    def training_step(self, batch, batch_idx):
        spectrogram, speaker = batch
        return F.cross_entropy(self(spectrogram), speaker)

    def configure_optimizers(self):
        return torch.optim.Adam(self.parameters(), lr=1e-3)
