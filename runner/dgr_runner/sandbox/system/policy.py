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

    @staticmethod
    def writing(folders: Iterable[str]) -> Policy:
        devices = [path for pattern in DEVICES for path in glob.glob(pattern)]
        return Policy([os.path.realpath(folder) for folder in folders if os.path.isdir(folder)], devices)
