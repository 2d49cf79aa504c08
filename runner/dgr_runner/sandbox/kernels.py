"""A project's own kernels are compiled when they are first used, which needs programs and a place to write."""

from __future__ import annotations

import os
import sys
import zlib
from types import FrameType

COMPILING_MODULES = ("triton.", "torch.utils.cpp_extension.")
# What those call to start a program.
GO_BETWEENS = ("subprocess.", "platform.", "ctypes.", "dgr_runner.sandbox.")


def compile_into(folder: str) -> None:
    # An extension is known by its name alone, so base and head must not build in one folder.
    tree = f"{zlib.crc32(os.fsencode(os.getcwd())):x}"
    os.environ.update(
        TRITON_HOME=folder,
        TRITON_CACHE_DIR=os.path.join(folder, "triton"),
        CUDA_CACHE_PATH=os.path.join(folder, "cuda"),
        TORCH_EXTENSIONS_DIR=os.path.join(folder, "extensions", tree),
    )


def is_compiling() -> bool:
    """Whether the program that is about to start is one that Triton or `cpp_extension` wants."""
    frame: FrameType | None = sys._getframe()
    while frame and _module_of(frame).startswith(GO_BETWEENS):
        frame = frame.f_back
    return frame is not None and _module_of(frame).startswith(COMPILING_MODULES)


def _module_of(frame: FrameType) -> str:
    return f"{frame.f_globals.get('__name__')}."
