"""The operations of one call, as far as a subject can tell them. They say where a broken law starts."""

from __future__ import annotations

import itertools
from collections.abc import Iterable
from dataclasses import dataclass

from dgr_runner.opaque import Tensor
from dgr_runner.protocol import Site
from dgr_runner.reading.source import Source

# The libraries' own names for their operations and layers, in lower case.
FUSED_ATTENTION = {"scaled_dot_product_attention", "dot_product_attention"}
ATTENTION_LAYERS = {
    "multi_head_attention_forward",
    "multiheadattention",
    "multiheaddotproductattention",
    "selfattention",
}
RECURRENT_LAYERS = {"lstm", "gru", "rnn_tanh", "rnn_relu", "simplernn", "rnn"}
BATCH_NORMS = {"batch_norm", "batchnorm", "batchnorm1d", "batchnorm2d", "batchnorm3d", "batchnormalization"}
JOINS = {"cat", "concat", "concatenate"}
LAYOUT = {"view", "reshape", "transpose", "swapaxes", "permute", "flatten", "t", "stack", "repeat", "getitem", *JOINS}


@dataclass
class Step:
    name: str
    site: Site | None
    built: Site | None  # where the framework's layer that does this was made
    operands: list[Tensor]  # they may have no values
    outputs: list[Tensor]
    calls: frozenset[str] = frozenset()  # of a step that is a whole statement, and so has no name

    def does(self, *kinds: Iterable[str]) -> bool:
        return not (self.calls or {self.name.lower()}).isdisjoint(itertools.chain(*kinds))

    @property
    def shapes(self) -> list[list[int]]:
        return [[int(size) for size in operand.shape] for operand in self.operands[:2]]

    def sites(self) -> list[Site | None]:
        return [self.built, self.site]

    def weighs_pairs(self) -> bool:
        """Whether it is the softmax of attention that is written out."""
        shape = next(iter(self.shapes), [])
        return self.name == "softmax" and len(shape) > 2 and shape[-1] == shape[-2]


class Steps(list[Step]):
    """A subject fills it. Outputs that may be overwritten later are copied only if their values are wanted."""

    def __init__(self, wants_values: bool = False) -> None:
        super().__init__()
        self.wants_values = wants_values


def lines_of(source: Source, steps: Iterable[Step], without: Iterable[Step] = ()) -> list[Site | None]:
    """In their order, but the changed ones first, since a report holds only a few."""
    known = {(step.site["path"], step.site["line"]) for step in without if step.site}
    sites = {(step.site["path"], step.site["line"]): step.site for step in steps if step.site}
    return changed_first(source, [site for key, site in sites.items() if key not in known])


def changed_first(source: Source, sites: Iterable[Site | None]) -> list[Site | None]:
    return sorted(sites, key=lambda site: not source.is_changed(site))
