import numpy as np
import torch
from hparams import hp


def chunks(seed=0):
    # consecutive chunks of hp.batch simulated nights
    rs = np.random.RandomState(seed)
    for _ in range(hp.n_chunks):
        lab = rs.rand(hp.batch, hp.chunk) < 0.3
        feats = rs.randn(hp.batch, hp.chunk, hp.n_bands) + lab[:, :, None]
        yield torch.FloatTensor(feats), torch.from_numpy(lab).float()
