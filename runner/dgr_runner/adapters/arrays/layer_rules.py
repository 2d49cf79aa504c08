"""What a framework's own layer does to axes, told from its settings, which Keras and Flax name much alike."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import Any

from dgr_runner.adapters.arrays.messages import ARRAYS
from dgr_runner.errors.table import Sign
from dgr_runner.protocol import Site
from dgr_runner.provenance.axes import Axes, first_unequal, join_disagreement, joined_axes, numbers_in, origins_in
from dgr_runner.provenance.misreading import ruled_axes, ruled_disagreement
from dgr_runner.provenance.reshapes import reshape_disagreement, reshaped_axes
from dgr_runner.provenance.sizes import Disagreement, Origin, Size, origin_of

OUTPUT_WIDTHS = ("units", "filters", "output_dim", "out_features", "features", "hidden_features", "_output_shape")
INPUT_WIDTHS = ("in_features", "num_features")
GEOMETRY = (
    "kernel_size",
    "pool_size",
    "strides",
    "size",
    "padding",
    "cropping",
    "dilation_rate",
    "n",
    "height",
    "width",
)
DIVISORS = ("groups", "num_groups", "feature_group_count", "num_heads")
RECURRENT = ("LSTM", "GRU", "SimpleRNN", "RNN", "Bidirectional")


@dataclass
class Layer:
    kind: str  # its class's name
    name: str  # its path in the model
    leaf: bool  # whether the framework defines it, and it holds none of the project's layers
    built: Site | None
    applied: Site | None = None  # the line to show, where the framework calls the layer on the project's behalf
    settings: dict[str, Any] = field(default_factory=dict)
    # The axes of the input for which its weights were made, if it sizes them on first use.
    made_for: list[Axes] = field(default_factory=list)

    def axes(self, sources: list[Axes], shape: list[int], site: Site | None) -> list[Origin]:
        sizes = origins_in(self._values(GEOMETRY))
        return ruled_axes(lambda: self._exact_axes(sources, shape, site), self.kind, sources, sizes, shape, site)

    def disagreement(self, sources: list[Axes], error: BaseException, site: Site | None) -> Disagreement | None:
        return ruled_disagreement(lambda: self._by_rule(sources, error, site), sources, str(error))

    @property
    def _channel(self) -> int:
        return 1 if self.settings.get("data_format") == "channels_first" else -1

    def _values(self, names: tuple[str, ...]) -> list[Any]:
        return [self.settings[name] for name in names if self.settings.get(name) is not None]

    def _target(self, data: Axes) -> list[int]:
        return [Size(data[0]), *self.settings.get("target_shape", [-1])]

    def _exact_axes(self, sources: list[Axes], shape: list[int], site: Site | None) -> list[Origin | None]:
        data = sources[0]
        if self.kind in ("Flatten", "Reshape"):
            return [*reshaped_axes(data, self._target(data), shape, site)]
        if self.kind == "Concatenate":
            along = self.settings["axis"]
            return [*joined_axes(self.kind, sources, along, shape[along], site)]
        if self.kind == "Permute":
            return [data[axis] for axis in (0, *self.settings["dims"])]
        axes: list[Origin | None] = [None] * len(shape)
        if len(data) == len(shape) and (geometry := self._values(GEOMETRY)):
            axes = [
                axis if axis.value == size else Origin("derived", size, (axis, *origins_in(geometry)), self.kind, site)
                for axis, size in zip(data, shape)
            ]
        size = shape[self._channel]
        for width in map(origin_of, numbers_in(self._values(OUTPUT_WIDTHS))):
            if width.value == size:
                axes[self._channel] = width
                break
            if 2 * width.value == size and self.kind == "Bidirectional":
                axes[self._channel] = Origin(
                    "*", size, (Origin("constant", 2, (), "two directions", self.built), width)
                )
        return axes

    def _by_rule(self, sources: list[Axes], error: BaseException, site: Site | None) -> Disagreement | None:
        data = sources[0]
        if self.kind == "Reshape":
            return reshape_disagreement(data, self._target(data), site)
        if self.kind == "Concatenate":
            return join_disagreement(sources, self.settings["axis"])
        quoted = set(map(int, re.findall(r"\d+", str(error))))
        if ARRAYS.shows(error, Sign.NOT_DIVISIBLE) and (divisors := list(numbers_in(self._values(DIVISORS)))):
            widths = [*map(origin_of, numbers_in(self._values(("qkv_features", *OUTPUT_WIDTHS)))), data[self._channel]]
            if width := next((width for width in widths if width.value % int(divisors[0])), None):
                return Disagreement(origin_of(divisors[0]), width, "divides")
        if "input_dim" in self.settings and (index := ARRAYS.shows(error, Sign.INDEX_OUTSIDE_TABLE)):
            needed = [axis for axis in data if axis.value == int(index[1]) + 1] or [
                Origin("unknown", int(index[1]) + 1)
            ]
            return Disagreement(origin_of(self.settings["input_dim"]), needed[-1], "bounds")
        is_cell = self.kind.endswith("Cell")
        pairs = [(made[self._channel], given[self._channel]) for made, given in zip(self.made_for, sources)]
        if stated := list(numbers_in(self._values(INPUT_WIDTHS))):
            # A recurrent cell takes its state first.
            pairs.append((origin_of(stated[-1]), sources[-1 if is_cell else 0][-1]))
        if is_cell and "hidden_features" in self.settings and len(sources) > 1:
            pairs.append((origin_of(self.settings["hidden_features"]), data[-1]))
        if (is_cell or self.kind in RECURRENT) and "units" in self.settings:
            pairs += [(origin_of(self.settings["units"]), state[-1]) for state in sources[1:] if len(state) == 2]
        return first_unequal(pair for pair in pairs if {pair[0].value, pair[1].value} & quoted)
