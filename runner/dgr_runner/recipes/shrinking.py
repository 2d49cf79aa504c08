"""Makes a configuration shallow. Width costs nothing on `meta`, but every layer takes time."""

from __future__ import annotations

from typing import Any

from dgr_runner.names import vocabulary
from dgr_runner.provenance.sizes import Origin, Size

FEWEST_LAYERS = 2
VOCABULARY = 496


def parts_of(config: object, levels: int = 3) -> list[Any]:
    """A configuration object, and those nested in it."""
    fields = getattr(config, "__dict__", {})
    nested = [value for value in fields.values() if type(value).__name__.endswith(("Config", "Args")) and levels]
    return [config, *(part for value in nested for part in parts_of(value, levels - 1))] if fields else []


def shrink(config: object) -> None:
    """Keeps the first layers, as many as it takes to have one of each kind."""
    for part in parts_of(config):
        fields = vars(part)
        turns = [v for k, v in fields.items() if k in vocabulary.TURNING_POINT and isinstance(v, int) and v < 12]
        for depth in {value for name, value in fields.items() if name in vocabulary.DEPTH and isinstance(value, int)}:
            by_layer = {k: v for k, v in fields.items() if isinstance(v, (list, tuple)) and len(v) == depth}
            kinds = [values.index(value) for values in by_layer.values() for value in values if isinstance(value, str)]
            kept = min(depth, max([FEWEST_LAYERS - 1, *turns, *kinds]) + 1)
            fields.update({name: values[:kept] for name, values in by_layer.items()})
            fields.update({name: kept for name, value in fields.items() if name in vocabulary.DEPTH and value == depth})
        _shorten_vocabulary(fields)
        for name, value in fields.items():
            if name == "depths" and isinstance(value, (list, tuple)) and all(isinstance(n, int) for n in value):
                fields[name] = type(value)(min(count, FEWEST_LAYERS) for count in value)


def _shorten_vocabulary(fields: dict[str, Any]) -> None:
    """Its table is often what makes a model too large for real values. Special tokens must stay within it."""
    size = fields.get("vocab_size")
    if isinstance(size, int) and size > 8 * VOCABULARY and not any("token" in name for name in fields):
        fields["vocab_size"] = Size(Origin("guess", VOCABULARY, label="vocab_size"))
