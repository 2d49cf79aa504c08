"""What we keep on each layer."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from dgr_runner.adapters.keras.library import keras
from dgr_runner.opaque import Model
from dgr_runner.protocol import Site, Step
from dgr_runner.provenance.axes import Axes


@dataclass
class Record:
    """What we know of one layer."""

    built: Site | None = None
    name: str = ""
    applied: Site | None = None  # where it joined a graph
    made_for: list[Axes] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)  # those of a Sequential's latest build

    arguments: dict[str, Any] = field(default_factory=dict)  # Keras makes plain integers of some

    def __deepcopy__(self, memo: object) -> Record:
        return Record(self.built, self.name, self.applied)


def record_of(layer: Model) -> Record:
    record: Record = layer.__dict__.setdefault("_dgr_record", Record())
    return record


def settings_of(layer: Model) -> dict[str, Any]:
    """A wrapper's or a recurrent layer's sizes are those of what it holds."""
    held = next((getattr(layer, name) for name in ("layer", "forward_layer", "cell") if hasattr(layer, name)), None)
    inner = settings_of(held) if isinstance(held, keras.layers.Layer) else {}
    return {**inner, **vars(layer), **record_of(layer).arguments}
