import lightning as L
import torch
import torch.nn.functional as F
from torch import nn

from voices.encoder import VoiceEncoder


class SpeakerSystem(L.LightningModule):
    def __init__(self, mels=20, size=10, speakers=7, lr=1e-3):
        super().__init__()
        self.save_hyperparameters()
        self.encoder = VoiceEncoder(mels, size)
        self.encoder.requires_grad_(False)  # enrolment must keep stored embeddings valid
        self.projector = nn.Sequential(nn.Linear(size, size), nn.Tanh())
        self.classifier = nn.Linear(size, speakers)

    def forward(self, spectrogram):
        return self.classifier(self.projector(self.encoder(spectrogram)))

    def training_step(self, batch, batch_idx):
        spectrogram, speaker = batch
        return F.cross_entropy(self(spectrogram), speaker, label_smoothing=0.1)

    def configure_optimizers(self):
        groups = [
            {"params": self.projector.parameters()},
            {"params": self.classifier.parameters(), "lr": 5 * self.hparams.lr},
        ]
        return torch.optim.Adam(groups, lr=self.hparams.lr)
