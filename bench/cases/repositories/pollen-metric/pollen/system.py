import lightning as L
import torch
from torch import nn

from pollen.backbones import BACKBONES
from pollen.objectives import pair_loss


class PollenEmbedder(L.LightningModule):
    def __init__(self, backbone="cnn", dim=16, margin=1.0, lr=1e-2):
        super().__init__()
        self.save_hyperparameters()
        self.backbone = BACKBONES[backbone]()
        self.neck = nn.Linear(self.backbone.out_features, dim)

    def forward(self, crops):
        return self.neck(self.backbone(crops))

    def training_step(self, batch, batch_idx):
        crops, taxon = batch
        z = self(crops)
        loss = pair_loss(z, taxon, self.hparams.margin)
        self.log("train/loss", loss)
        return loss

    def configure_optimizers(self):
        groups = [
            {"params": self.backbone.parameters(), "lr": self.hparams.lr / 5},
            {"params": self.neck.parameters()},
        ]
        return torch.optim.SGD(groups, lr=self.hparams.lr, momentum=0.9)
