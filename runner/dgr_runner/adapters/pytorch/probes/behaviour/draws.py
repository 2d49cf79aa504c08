"""Lets a script draw the same data on both sides, and tells when it cannot have."""

from __future__ import annotations

import random
import sys
import zlib
from typing import Any

import torch
from torch.overrides import TorchFunctionMode

from dgr_runner.adapters.pytorch.probes.behaviour.values import DRAWING
from dgr_runner.adapters.pytorch.probes.full_precision import use_full_precision
from dgr_runner.adapters.pytorch.tensors import shape_of, tensors_in, untraced
from dgr_runner.opaque import Args, Function, Tensor
from dgr_runner.recording.recorder import Recorder


class EvenDraws(TorchFunctionMode):
    """What a constructor draws is given back to the generator, since those weights are replaced anyway."""

    def __init__(self, recorder: Recorder) -> None:
        super().__init__()
        self._recorder = recorder
        self._before_building: Tensor = None
        self._sequence = 0

    def __torch_function__(self, function: Function, types: object, args: Args = (), kwargs: Any = None) -> Any:
        if self._recorder.building and self._before_building is None:
            self._before_building = torch.get_rng_state()
        elif not self._recorder.building and self._before_building is not None:
            torch.set_rng_state(self._before_building)
            self._before_building = None
        name = getattr(function, "__name__", "")
        if name != "__get__":  # most calls only ask for a shape
            use_full_precision()
        result = function(*args, **(kwargs or {}))
        if name.startswith(DRAWING) and not self._recorder.building:
            with untraced():
                drawn = f"{name} {[shape_of(tensor) for tensor in tensors_in(result)]}"
            self._sequence = zlib.crc32(drawn.encode(), self._sequence)
        return result

    def digest(self) -> int:
        """Equal where the same draws were made in the same order."""
        numpy = sys.modules.get("numpy.random")
        _, words, position, *_ = numpy.get_state() if numpy else ("", [0], 0)
        return zlib.crc32(f"{random.getstate()} {words[0]} {position}".encode(), self._sequence)
