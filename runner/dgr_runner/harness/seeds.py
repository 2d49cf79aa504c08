"""Seeds the generators that belong to no framework, so that one change gives one verdict."""

from __future__ import annotations

import contextlib
import importlib
import random
import sys

from dgr_runner import patches


def seed_generators() -> None:
    """One that NumPy makes without a seed, as for `default_rng()`, takes it from `random` and not from the system."""
    random.seed(0)
    if "numpy" in sys.modules:
        with contextlib.suppress(ImportError):  # NumPy loads it on first use
            patches.replace(importlib.import_module("numpy.random.bit_generator"), "randbits", random.getrandbits)
