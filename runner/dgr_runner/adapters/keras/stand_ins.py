"""Keras without downloads, checkpoints or slow initialisers."""

from __future__ import annotations

import contextlib
import functools
import importlib
import math
import os
import sys
from typing import Any

import numpy as np

from dgr_runner import patches
from dgr_runner.adapters.keras.library import IS_KERAS_3, engine, internals, keras, to_tensor
from dgr_runner.loading.absent import Absent, Unavailable
from dgr_runner.opaque import Function
from dgr_runner.reading.signatures import signature_of
from dgr_runner.sandbox.guards import Refused

# The shape of an image, the number of classes, the shape of a label, and the sizes of the two splits.
IMAGES = {
    **dict.fromkeys(("mnist", "fashion_mnist"), ((28, 28), 10, (), (60_000, 10_000))),
    "cifar10": ((32, 32, 3), 10, (1,), (50_000, 10_000)),
    "cifar100": ((32, 32, 3), 100, (1,), (50_000, 10_000)),
}
TEXTS = {"imdb": (2, 88_587, (25_000, 25_000)), "reuters": (46, 30_982, (8_982, 2_246))}
TABLES = {"boston_housing": (13, (404, 102)), "california_housing": (8, (16_512, 4_128))}
RANDOM_INITIALISERS = ("VarianceScaling", "Orthogonal", "RandomNormal", "RandomUniform", "TruncatedNormal")
CHANNELS = {"grayscale": 1, "rgb": 3, "rgba": 4}
LARGEST_RANDOM = 1_000_000
_NOISE = np.random.default_rng(0).standard_normal(10_007).astype("float32")


def stand_in(name: str, real: Any) -> Any:
    """What the project gets in place of one of Keras's functions."""
    if name == "load_data":
        return functools.partial(_load_data, real)
    if name == "image_dataset_from_directory":
        return functools.partial(_image_folder, real)
    if name == "load_model":
        return functools.partial(_load_model, real)
    return {"plot_model": lambda *_, **__: None, "save_model": _save}.get(name, real)


def _save(model: object, filepath: Any, *_: object, **__: object) -> None:
    """Writes nothing, and the run must not load an older model of that name. The overlay keeps the real file."""
    with contextlib.suppress(OSError, TypeError, Unavailable):
        os.remove(filepath)


def skip_weights() -> None:
    patches.replace(keras.Model, "save", _save)
    for name in ("save_weights", "load_weights", "export", "summary"):
        patches.replace(keras.Model, name, lambda *_, **__: None)
    files = internals.utils.file_utils if IS_KERAS_3 else internals.utils.data_utils
    real_get = files.get_file

    def get_file(*args: object, **kwargs: object) -> Any:
        if ".applications." in sys._getframe(1).f_globals["__name__"]:
            return os.devnull
        return real_get(*args, **kwargs)

    patches.replace(files, "get_file", get_file)
    for name in RANDOM_INITIALISERS:
        patches.replace(getattr(keras.initializers, name), "__call__", _initial_values)


def _initial_values(_: object, shape: Any, dtype: object = None, **__: object) -> Any:
    """The same for base and head wherever shapes agree, and at once."""
    shape = tuple(map(int, shape))
    count = math.prod(shape)
    values = np.resize(_NOISE, shape) / math.prod(shape[:-1]) ** 0.5 if count < LARGEST_RANDOM else np.zeros(shape, "f")
    tensor = to_tensor(np.asarray(values, "float32"))
    return (keras.ops if IS_KERAS_3 else engine).cast(tensor, dtype or keras.backend.floatx())


def _load_data(real: Function, *args: object, **kwargs: object) -> Any:
    name, settings = real.__module__.rpartition(".")[2], signature_of(real).bind(*args, **kwargs).arguments
    generator = np.random.default_rng(0)
    if name in IMAGES:
        shape, classes, label, splits = IMAGES[name]
        classes = 20 if settings.get("label_mode") == "coarse" else classes
        images = generator.integers(0, 256, (97, *shape), dtype="uint8")
        return tuple((np.resize(images, (n, *shape)), _labels(n, classes).reshape(n, *label)) for n in splits)
    if name in TEXTS:
        classes, words, splits = TEXTS[name]
        words = min(words, settings.get("num_words") or words)
        texts = np.array(
            [[1, words - 1, *generator.integers(2, words, 6 + n).tolist()] for n in range(7)], dtype=object
        )
        return tuple((np.resize(texts, n), _labels(n, classes)) for n in splits)
    if name in TABLES:
        width, splits = TABLES[name]
        return tuple((generator.random((n, width)), generator.random(n)) for n in splits)
    return real(*args, **kwargs)


def _labels(count: int, classes: int) -> Any:
    return classes - 1 - np.arange(count) % classes


def _image_folder(real: Function, *args: object, **kwargs: object) -> Any:
    bound = signature_of(real).bind(*args, **kwargs)
    bound.apply_defaults()
    settings = bound.arguments
    if not isinstance(settings["directory"], Absent) and os.path.isdir(settings["directory"]):
        return real(*args, **kwargs)
    mode, names = settings["label_mode"] if settings["labels"] else None, settings["class_names"]
    missing = Refused(f"the folder `{settings['directory']}` is missing")
    if (mode == "categorical" and not names) or settings.get("data_format") == "channels_first":
        raise missing
    images = np.ones((2, *settings["image_size"], CHANNELS[settings["color_mode"]]), "float32")
    labels = {"int": np.zeros(2, "int32"), "binary": np.zeros((2, 1), "float32")}
    if names:
        labels["categorical"] = np.eye(len(names), dtype="float32")[[0, 0]]
    data = importlib.import_module("tensorflow").data.Dataset.from_tensor_slices(
        (images, labels[mode]) if mode else images
    )
    data = data.repeat(4 * (settings["batch_size"] or 1))
    data = data.batch(settings["batch_size"]) if settings["batch_size"] else data
    data.class_names = names or Absent(missing)
    return [data, data] if settings["subset"] == "both" else data


def _load_model(real: Function, filepath: Any, *args: object, **kwargs: object) -> Any:
    os.stat(filepath)  # Keras would raise an error that does not say that the file is all that is lacking
    return real(filepath, *args, **kwargs)
