"""Tells code that runs only on a GPU from code that is broken."""

from __future__ import annotations

import re

import torch

from dgr_runner.errors.conditions import condition_of
from dgr_runner.loading.absent import mark_as_lacking

# torch's own words, for an operator of any library. They name it also where it was called by another, or backward.
NO_KERNEL = re.compile(r"Could not run '([\w:.]+)' with arguments from the 'CPU' backend")
NO_CUSTOM_KERNEL = re.compile(r"([\w:.]+) does not have a kernel registered for cpu")
NO_HALF_KERNEL = re.compile(r"\"\w+\" not implemented for '(Half|BFloat16)'")
# An extension that goes past the dispatcher: torch's `CHECK_CUDA` and its checks of a device, and Triton's launcher.
NATIVE_CHECK = re.compile(
    r"(?i)must be (a CUDA tensor|on (a )?CUDA)|Expected .*\.is_cuda\(\)|Expected a cuda device"
    r"|not implemented on (the )?CPU|cannot be accessed from Triton"
)
ASKS_FOR_GPU = re.compile(r"\.is_(cuda|cpu)\b|device(\.type|_type)?\)? (==|!=|(not )?in) [(\[{]?'(cuda|cpu)'")
DEVICE_WORDS = ("is_cuda", "is_cpu", "device", "cuda", "cpu")
ACCELERATORS = ("CUDA", "XPU", "MPS")


def note_if_gpu_only(error: BaseException) -> None:
    """For an error on the CPU."""
    text = str(error)
    if found := NO_KERNEL.search(text) or NO_CUSTOM_KERNEL.search(text):
        if _is_for_gpus(found[1]):
            mark_as_lacking(error, f"it needs a GPU: `{found[1]}` has no kernel for the CPU")
    elif found := NO_HALF_KERNEL.search(text):
        mark_as_lacking(error, f"it needs a GPU: on the CPU, {found[0]}")
    elif NATIVE_CHECK.search(text) or ASKS_FOR_GPU.search(condition_of(error, DEVICE_WORDS)):
        mark_as_lacking(error, "it needs a GPU")


def _is_for_gpus(operator: str) -> bool:
    """An operator for sparse or quantized tensors has no such kernel either, and to give it a plain one is a bug."""
    keys = re.findall(r"^(\w+): ", torch._C._dispatch_dump(operator), re.MULTILINE)
    # A build of torch without CUDA has no kernel at all for its own operators of that kind.
    is_left_out = operator.startswith("aten::") and not any(key.endswith("CPU") for key in keys)
    return is_left_out or any(key in ACCELERATORS for key in keys)
