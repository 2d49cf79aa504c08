"""Takes chance out of dropout, since two ways to write it draw other masks."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from typing import Any

import torch

from dgr_runner import patches
from dgr_runner.opaque import Tensor

DROPOUTS = ("dropout", "dropout_", "feature_dropout", "feature_dropout_", "alpha_dropout", "feature_alpha_dropout")


def _damped(values: Tensor, rate: float, is_on: bool) -> Tensor:
    """A factor in place of the mask, so that another rate still gives another result."""
    return values * (1 - rate / 2) if is_on and rate else values


@contextlib.contextmanager
def steady_dropout() -> Iterator[None]:
    functional = torch.nn.functional
    real = getattr(functional, "scaled_dot_product_attention", None)

    def attention(*args: Any, **kwargs: Any) -> Tensor:
        rate = args[4] if len(args) > 4 else kwargs.pop("dropout_p", 0.0)
        assert real
        return _damped(real(*args[:4], *[0.0] * (len(args) > 4), *args[5:], **kwargs), rate, True)

    with contextlib.ExitStack() as stack:
        for name in DROPOUTS:
            stack.enter_context(patches.during(torch._VF, name, _damped))
        if real:
            stack.enter_context(patches.during(functional, "scaled_dot_product_attention", attention))
        yield
