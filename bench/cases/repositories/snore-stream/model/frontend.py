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
        x = F.pad(feats.transpose(1, 2), (hp.kernel - 1, 0))
        x = self.act(self.conv(x))
        return x.transpose(1, 2)
