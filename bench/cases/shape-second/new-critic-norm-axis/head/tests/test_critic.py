import torch

from dehum.critic import HumCritic


def test_scores_each_frame():
    assert HumCritic()(torch.randn(2, 1, 128)).shape == (2, 15)
