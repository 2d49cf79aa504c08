"""Keeps float32 at its full precision where results are compared.

TF32 rounds operands to ten bits, so a difference in the last digit of one layer grows to a thousandth in the next.
"""

from __future__ import annotations

import os

import torch

from dgr_runner import patches


def keep_gpu_exact() -> None:
    """NVIDIA's libraries read this as they start, and then disregard whatever the project sets."""
    patches.replace_item(os.environ, "NVIDIA_TF32_OVERRIDE", "0")  # type: ignore[arg-type]


def use_full_precision() -> None:
    """Torch's own switches, which also govern its kernels for the CPU. A script may set them at any time."""
    torch.set_float32_matmul_precision("highest")
    torch.backends.cudnn.allow_tf32 = False
    if hasattr(torch.backends, "fp32_precision"):  # the switches of torch 2.9, which the older ones leave alone
        cudnn, mkldnn = torch.backends.cudnn, torch.backends.mkldnn
        for switch in (cudnn.conv, cudnn.rnn, mkldnn.conv, mkldnn.rnn, mkldnn.matmul):
            switch.fp32_precision = "ieee"
