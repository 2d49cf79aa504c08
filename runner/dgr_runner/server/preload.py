"""Slow imports are paid once: a job that needs one starts again after the zygote has made it."""

from __future__ import annotations

import contextlib
import importlib
import os
import sys
import warnings
from typing import Callable, NoReturn

# Only libraries that start no thread and touch no GPU at import are safe to fork from.
FORK_SAFE = frozenset(
    {
        "torch",
        "torch._dynamo",
        "torchvision",
        "torchmetrics",
        "lightning",
        "pytorch_lightning",
        "timm",
        "transformers",
        "transformers.modeling_utils",
        "pandas",
        "sklearn",
    }
)


class Preloader:
    def __init__(self) -> None:
        self._tried: set[str] = set()

    def load(self, module: str) -> None:
        if module not in FORK_SAFE or module in self._tried:
            return
        self._tried.add(module)
        # If it fails, the job imports it for itself and reports why.
        with contextlib.suppress(Exception), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            importlib.import_module(module)

    def in_job(self, restart: Callable[[str], NoReturn]) -> Callable[[str], None]:
        """What a job calls before it imports a module that is not the project's."""

        def before_import(module: str) -> None:
            if module in FORK_SAFE and module not in self._tried and module not in sys.modules:
                restart(module)

        return before_import


def prepare_environment() -> None:
    """Settings that libraries read when they are imported."""
    # A thread pool in the parent makes forked children hang; jobs run side by side instead.
    os.environ.update(OMP_NUM_THREADS="1", MKL_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    # Compiled and scripted code cannot be traced line by line.
    os.environ.update(PYTORCH_JIT="0", TORCHDYNAMO_DISABLE="1")
    os.environ.update(HF_HUB_OFFLINE="1", MPLBACKEND="agg", CUDA_LAUNCH_BLOCKING="1")
    sys.dont_write_bytecode = True
