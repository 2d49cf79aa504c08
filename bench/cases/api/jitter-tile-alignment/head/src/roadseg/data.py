import torch
from torchvision import transforms as T


def build_transform():
    return T.Compose(
        [
            T.ColorJitter(brightness=0.2, contrast=0.1),
            T.RandomAffine(
                degrees=2,
                translate=(0.02, 0.02),
                fillcolor=0.5,
            ),
            T.Normalize(mean=[0.5, 0.5, 0.5], std=[0.25, 0.25, 0.25]),
        ]
    )


def sample_batch(tile_size, batch_size):
    tiles = torch.rand(batch_size, 3, tile_size, tile_size)
    masks = (tiles[:, 0] > 0.5).long()
    return build_transform()(tiles), masks
