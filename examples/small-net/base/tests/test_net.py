import torch
from models.net import SmallNet


def test_gives_one_row_of_scores_for_each_image():
    model = SmallNet()
    images = torch.randn(3, 3, 32, 32)
    assert model(images).shape == (3, 10)
