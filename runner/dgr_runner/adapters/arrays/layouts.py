"""Likely inputs of models that put channels last and size their weights on first use."""

from __future__ import annotations

import inspect
import re
from collections.abc import Sequence
from typing import Any, Callable

from dgr_runner.adapters.arrays.layer_rules import INPUT_WIDTHS, OUTPUT_WIDTHS
from dgr_runner.framework import Intake
from dgr_runner.names import vocabulary
from dgr_runner.opaque import Function
from dgr_runner.provenance.axes import numbers_in
from dgr_runner.reading.signatures import signature_of

Layout = list["int | str"]
ANY_WIDTH = 64
# Words in the names of layers, with the number of axes between the batch and the channels.
RANKS = [
    (re.compile(r"3D\b"), 3),
    (re.compile(r"1D\b|LSTM|GRU|RNN|Attention|Bidirectional|Transformer|TimeDistributed"), 1),
    (re.compile(r"2D\b|Conv|_pool\b|[Pp]atch|b h w c"), 2),
    (re.compile(r"Dense|Linear"), 0),
]


def intake_from(layers: Sequence[tuple[str, dict[str, Any]]]) -> Intake:
    """`layers` holds a name or some source text, and the settings, of the model and then of each of its layers."""
    ranks = [rank for text, _ in layers for rank in _ranks_in(text)]
    if 1 in ranks and ranks[0] == 0:
        ranks.insert(0, 1)
    stated = [int(n) for _, settings in layers for n in numbers_in([settings.get(name) for name in INPUT_WIDTHS])]
    own = [int(n) for n in numbers_in([value for name, value in layers[0][1].items() if name in vocabulary.OWN_WIDTH])]
    sides = [
        int(n) for n in numbers_in([value for name, value in layers[0][1].items() if name in vocabulary.OWN_IMAGE_SIDE])
    ]
    layouts: list[Layout] = [["batch", side, side, 3] for side in sides[:1]]
    for rank in dict.fromkeys([*ranks, 1, 2, 0]):
        between: Layout = ["length"] if rank == 1 else ["side"] * rank
        for width in dict.fromkeys(stated[:1] or [*[3] * (rank > 1), *own[:1], ANY_WIDTH]):
            layouts.append(["batch", *between, width])
    width = stated[0] if stated else 3
    layouts += [["batch", side, side, width] for side in (224, 28, 64, 256, 84)] + [["batch", "samples", width]]
    tables = [n for _, s in layers for n in numbers_in([s.get(key) for key in ("input_dim", "num_embeddings")])]
    embeds = [re.search(r"\bEmbed(ding)?\b", text) is not None for text, _ in layers]
    return Intake(
        layouts=layouts,
        vocabulary=min(map(int, tables), default=2) if any(embeds) else None,
        takes_tokens=any(embeds) and ranks[:1] != [2],
        sizes={int(n) for _, settings in layers for n in numbers_in([settings.get(name) for name in OUTPUT_WIDTHS])},
    )


def _ranks_in(text: str) -> list[int]:
    matches = [(pattern.search(text), rank) for pattern, rank in RANKS]
    return [rank for _, rank in sorted((match.start(), rank) for match, rank in matches if match)]


def without(method: Function, hidden: Callable[[inspect.Parameter], bool]) -> Function:
    """Something with the method's signature, less the parameters that the adapter fills in itself."""
    signature = signature_of(method)
    return with_parameters([parameter for parameter in signature.parameters.values() if not hidden(parameter)])


def with_parameters(parameters: list[inspect.Parameter]) -> Function:
    def entry_point() -> None: ...

    vars(entry_point)["__signature__"] = inspect.Signature(parameters)
    return entry_point
