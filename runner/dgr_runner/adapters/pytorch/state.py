"""What a model holds besides its weights, so that it can be put back: buffers, caches and counters."""

from __future__ import annotations

import copy
import math
import zlib
from typing import Any

import torch

from dgr_runner.adapters.pytorch.tensors import untraced
from dgr_runner.opaque import Model, Tensor

LARGEST_COPIED = 2_000_000
FRAMEWORK_S = frozenset(vars(torch.nn.Module()))


class State:
    def __init__(self, model: Model) -> None:
        with untraced():
            self._held = [(holder, _copied(holder)) for part in model.modules() for holder in _holders(part)]

    def restore(self) -> None:
        with untraced():
            for holder, content in self._held:
                for name, value in _copied(content).items():
                    now: Any = holder.get(name)
                    # The script may since have moved the model, or given it another precision.
                    is_converted = torch.is_tensor(now) and torch.is_tensor(value) and now.is_meta == value.is_meta
                    holder[name] = value.to(now) if is_converted else value


def _holders(part: Model) -> list[dict[str, Any]]:
    is_stock = type(part).__module__.startswith("torch.")
    return [part._buffers] if is_stock else [part._buffers, part.__dict__]


def _copied(holder: dict[str, Any]) -> dict[str, Any]:
    own = ((name, value) for name, value in holder.items() if name not in FRAMEWORK_S and not name.startswith("_dgr"))
    return {name: _copy(value) for name, value in own if not torch.nn.parameter.is_lazy(value)}


def _copy(value: Any) -> Any:
    if type(value) is torch.Tensor and not value.requires_grad and value.numel() <= LARGEST_COPIED:
        twin = value.clone()
        vars(twin).update(vars(value))
        return twin
    return copy.copy(value) if type(value) in (list, dict, set) else value


def note_start(model: Model) -> None:
    """What a constructor leaves behind, before anything trains it. Two that leave the generator alike drew alike."""
    with untraced():
        weights = [(name, w) for name, w in model.named_parameters() if not torch.nn.parameter.is_lazy(w)]
        ends = {name: _ends_of(w) for name, w in weights if not w.is_meta and w.is_floating_point() and w.numel() > 1}
        model.__dict__["_dgr_starts"] = {name: values[0] for name, values in ends.items() if len(set(values)) == 1}
        model.__dict__["_dgr_draws"] = zlib.crc32(bytes(torch.get_rng_state()[:64].tolist()))


def _ends_of(weight: Tensor) -> list[float]:
    """Both, since an embedding may start with a row of zeros."""
    flat = weight.detach().reshape(-1)
    return [value for value in flat[:8].tolist() + flat[-8:].tolist() if math.isfinite(value)]


def note_first_call(model: Model) -> None:
    if "_dgr_first_state" not in vars(model):
        model.__dict__["_dgr_first_state"] = State(model)


def first_state(model: Model) -> State:
    """As it was before a script trained it or filled its caches."""
    note_first_call(model)
    state: State = vars(model)["_dgr_first_state"]
    return state
