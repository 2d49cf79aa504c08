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
        features = self.backbone(signals)
        directions = F.normalize(features, dim=1)
        same_activity = (labels[:, None] == labels).float()
        pairwise = F.mse_loss(directions @ directions.t(), same_activity)
        loss = F.cross_entropy(self.head(features), labels) + 0.1 * pairwise
        self.log("train_loss", loss)
        return loss

    def configure_optimizers(self):
        groups = [{"params": self.backbone.parameters()}, {"params": self.head.parameters(), "lr": 1e-2}]
        return torch.optim.Adam(groups, lr=self.hparams.lr)
