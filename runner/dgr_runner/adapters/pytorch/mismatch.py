"""Names the two sizes that a failed operation could not reconcile."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import torch

from dgr_runner.adapters.pytorch.axes import CONVOLUTION, PRODUCTS, axes_of, requested_shape
from dgr_runner.adapters.pytorch.messages import PYTORCH
from dgr_runner.errors.table import Sign
from dgr_runner.opaque import Kwargs, Tensor
from dgr_runner.protocol import Site
from dgr_runner.provenance.axes import Axes, argument, first_unequal, join_disagreement
from dgr_runner.provenance.misreading import ruled_disagreement
from dgr_runner.provenance.operations import einsum_disagreement, product_disagreement
from dgr_runner.provenance.reshapes import product, reshape_disagreement
from dgr_runner.provenance.sizes import Disagreement, Origin, origin_of

CHANNEL_NORMS = ("batch_norm", "instance_norm", "group_norm", "prelu")


def disagreement_in(
    op: str, args: Sequence[Any], kwargs: Kwargs, operands: list[Tensor], error: Exception, site: Site | None
) -> Disagreement | None:
    if not operands or PYTORCH.shows(error, Sign.NOT_ABOUT_SIZES):
        return None
    sources = [axes_of(operand) for operand in operands[:32]]
    return ruled_disagreement(lambda: _by_rule(op, args, kwargs, operands, sources, site), sources, str(error))


def _by_rule(
    op: str, args: Sequence[Any], kwargs: Kwargs, operands: list[Tensor], sources: list[Axes], site: Site | None
) -> Disagreement | None:
    data = sources[0]
    if op == "linear":
        return first_unequal([(sources[1][1], data[-1])])
    if op in PRODUCTS:
        return product_disagreement(data, sources[1])
    if CONVOLUTION.fullmatch(op):
        weight, groups = sources[1], argument(args, kwargs, 6, "groups", 1)
        channels = weight[0] if "transpose" in op else weight[1]
        if "transpose" not in op and groups > 1:
            is_quotient = channels.kind == "//"
            channels = channels.parents[0] if is_quotient else product([channels, origin_of(groups)], site)
        return first_unequal([(channels, data[1])]) if len(data) == len(weight) else None
    if op in CHANNEL_NORMS:
        if found := first_unequal((source[0], data[1]) for source in sources[1:]):
            return found
        return Disagreement(origin_of(args[1]), data[1], "divides") if op == "group_norm" else None
    if op in ("layer_norm", "rms_norm"):
        normalised = [origin_of(size) for size in argument(args, kwargs, 1, "normalized_shape")]
        return first_unequal(zip((sources[1] if len(sources) > 1 else normalised)[::-1], data[::-1]))
    if op in ("view", "reshape"):
        return reshape_disagreement(data, requested_shape(op, args, kwargs), site)
    if op in ("cat", "concat", "concatenate"):
        return join_disagreement(sources, argument(args, kwargs, 1, "dim", 0))
    if op == "einsum":
        return einsum_disagreement(args[0], sources)
    if op == "pixel_shuffle":
        return Disagreement(product([origin_of(args[1])] * 2, site), data[-3], "divides")
    if op == "multi_head_attention_forward":
        return first_unequal([(origin_of(args[3]), data[-1])])
    if op == "embedding" and not operands[0].is_meta:
        rows = sources[1][0]
        largest = int(torch.max(operands[0]))
        positions = [axis for axis in data if axis.value == largest + 1]
        needed = positions[-1] if positions else Origin("unknown", largest + 1)
        return Disagreement(rows, needed, "bounds") if largest >= rows.value else None
    if op in ("cross_entropy", "nll_loss") and len(sources[1]) == len(data) - 1:
        return first_unequal(zip(sources[1], (data[0], *data[2:]))) or _missing_classes(data[1], operands[1])
    return None


def _missing_classes(classes: Origin, labels: Tensor) -> Disagreement | None:
    """Only where the labels are many, and run from 0 without a gap, do they tell how many classes there are."""
    if labels.is_meta or labels.is_floating_point():
        return None
    seen = [label for label in labels.unique().tolist() if label >= 0]
    is_complete = seen == list(range(len(seen))) and labels.numel() >= 20 * len(seen)
    return (
        Disagreement(classes, Origin("unknown", len(seen)), "bounds")
        if is_complete and len(seen) > classes.value
        else None
    )
