"""A confined run can start no worker, so a loader does its work in the process that iterates over it."""

from __future__ import annotations

import functools
from typing import Any, Callable

from torch.utils.data import DataLoader

from dgr_runner import patches
from dgr_runner.reading.signatures import signature_of

FOR_WORKERS = (
    "num_workers",
    "persistent_workers",
    "prefetch_factor",
    "pin_memory",
    "multiprocessing_context",
    "timeout",
)


def load_without_workers(adjust: Callable[[dict[str, Any]], None] = lambda _: None) -> None:
    """`adjust` may edit each loader's other settings."""
    real_init = DataLoader.__init__

    @functools.wraps(real_init)
    def init(*args: object, **kwargs: object) -> None:
        given = signature_of(real_init).bind(*args, **kwargs).arguments
        settings = {name: value for name, value in given.items() if name not in FOR_WORKERS}
        adjust(settings)
        real_init(**settings)

    patches.replace(DataLoader, "__init__", init)
