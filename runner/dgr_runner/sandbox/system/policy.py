"""What a confined process may still do. It never has a network."""

from __future__ import annotations

import glob
import os
from collections.abc import Iterable
from dataclasses import dataclass

DEVICES = ("/dev/null", "/dev/zero", "/dev/urandom", "/dev/nvidia*", "/dev/dri", "/dev/kfd", "/dev/dxg")


@dataclass(frozen=True)
class Policy:
    writable: list[str]  # folders
    devices: list[str]  # written to, but never made or removed, which root could do
    readable: list[str] | None = None  # beside those; without a list, everything is

    @staticmethod
    def of(writable: Iterable[str], readable: Iterable[str] | None) -> Policy:
        devices = [path for pattern in DEVICES for path in glob.glob(pattern)]
        present = None if readable is None else sorted(set(filter(os.path.exists, readable)))
        return Policy([os.path.realpath(folder) for folder in writable if os.path.isdir(folder)], devices, present)
