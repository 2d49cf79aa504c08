import torch
import torch.nn as nn
import torch.nn.functional as F
from hparams import hp


class CausalFront(nn.Module):
    def __init__(self):
        super(CausalFront, self).__init__()
        self.conv = nn.Conv1d(hp.n_bands, hp.conv_ch, hp.kernel)
        self.act = nn.PReLU()

    def forward(self, feats):
        # (B, T, bands) -> (B, T, conv_ch)
        seen = torch.arange(1, feats.size(1) + 1).to(feats)
        x = feats.transpose(1, 2)
        x = x - 0.9 * x.cumsum(2) / seen
        if self.training:
            x = F.dropout1d(x, hp.band_drop)
        x = F.pad(x, (hp.kernel - 1, 0))
        x = self.act(self.conv(x))
        return x.transpose(1, 2)
