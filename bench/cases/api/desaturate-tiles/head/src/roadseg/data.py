import torch
from torchvision import transforms as T
from torchvision.transforms.functional_tensor import rgb_to_grayscale


def desaturate(tiles):
    return 0.5 * tiles + 0.5 * rgb_to_grayscale(tiles, num_output_channels=3)


def build_transform():
    return T.Compose(
        [
            T.ColorJitter(brightness=0.2),
            T.Lambda(desaturate),
            T.Normalize(mean=[0.5, 0.5, 0.5], std=[0.25, 0.25, 0.25]),
        ]
    )


def sample_batch(tile_size, batch_size):
    tiles = torch.rand(batch_size, 3, tile_size, tile_size)
    masks = (tiles[:, 0] > 0.5).long()
    return build_transform()(tiles), masks
