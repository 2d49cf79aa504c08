"""torchvision without downloads: noise in the form of its data sets, so that the project's own transforms still run."""

from __future__ import annotations

import importlib
import inspect
import random
from typing import Any

import torch

SAMPLES = 50_000
# The mode, width and height of the images, and the number of classes.
FORMS = {
    **dict.fromkeys(("MNIST", "FashionMNIST", "KMNIST", "QMNIST"), ("L", 28, 28, 10)),
    **dict.fromkeys(("CIFAR10", "SVHN"), ("RGB", 32, 32, 10)),
    "CIFAR100": ("RGB", 32, 32, 100),
    "STL10": ("RGB", 96, 96, 10),
    "ImageNet": ("RGB", 500, 375, 1000),
}


def replace_data_sets(datasets: Any) -> None:
    for name, form in FORMS.items():
        if hasattr(datasets, name):
            setattr(datasets, name, _stand_in(getattr(datasets, name), *form))


def _stand_in(real: Any, mode: str, width: int, height: int, classes: int) -> type:
    class Noise(torch.utils.data.Dataset):
        def __init__(self, *args: Any, **kwargs: Any) -> None:
            settings = {**dict(zip(inspect.signature(real).parameters, args)), **kwargs}
            self.transform, self.target_transform = settings.get("transform"), settings.get("target_transform")
            self.classes = [str(label) for label in range(classes)]
            self.targets = [index % classes for index in range(SAMPLES)]

        def __len__(self) -> int:
            return SAMPLES

        def __getitem__(self, index: int) -> tuple[Any, Any]:
            if index >= SAMPLES:
                raise IndexError(index)
            pixels = random.Random(index).randbytes(width * height * len(mode))
            image = importlib.import_module("PIL.Image").frombytes(mode, (width, height), pixels)
            label = classes - 1 - index % 3  # the last classes, which a head that is too narrow lacks
            return (
                self.transform(image) if self.transform else image,
                self.target_transform(label) if self.target_transform else label,
            )

    return type(real.__name__, (Noise,), {})


class _NoWeights(dict[str, Any]):
    pass


def skip_pretrained_weights(api: Any) -> None:
    real_load = torch.nn.Module.load_state_dict

    def load(module: Any, state: Any, *args: Any, **kwargs: Any) -> Any:
        return None if isinstance(state, _NoWeights) else real_load(module, state, *args, **kwargs)

    api.WeightsEnum.get_state_dict = lambda *_, **__: _NoWeights()
    torch.nn.Module.load_state_dict = load
