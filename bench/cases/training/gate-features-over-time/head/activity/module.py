import lightning as L
import torch
import torch.nn.functional as F
from torch import nn

from .backbone import Backbone
from .data import ACTIVITIES, CHANNELS, WINDOW


class ActivityModel(L.LightningModule):
    def __init__(self, in_channels=6, hidden=16, lr=2e-3):
        super().__init__()
        self.save_hyperparameters()
        self.backbone = Backbone(in_channels, hidden)
        self.head = nn.Linear(self.backbone.out_features, len(ACTIVITIES))
        self.example_input_array = torch.zeros(2, len(CHANNELS), WINDOW)

    def forward(self, signals):
        return self.head(self.backbone(signals))

    def training_step(self, batch, batch_idx):
        signals, labels = batch
        logits = self(signals)
        loss = F.cross_entropy(logits, labels)
        self.log("train_loss", loss)
        self.log("train_accuracy", (logits.argmax(dim=1) == labels).float().mean())
        return loss

    def configure_optimizers(self):
        return torch.optim.Adam(self.parameters(), lr=self.hparams.lr)
