import numpy as np
import torch


def works():
    torch.manual_seed(0)
    np.random.seed(0)
    from cardionet.models.crnn import RhythmCRNN

    for n in (2, 3):
        assert RhythmCRNN()(torch.randn(n, 12, 200)).shape == (n, 5)


def intent():
    torch.manual_seed(0)
    np.random.seed(0)
    from cardionet.models.crnn import RhythmCRNN

    assert RhythmCRNN().gru.bidirectional
