"""Runs on a GPU at the model's real size."""

from __future__ import annotations

import os
from typing import Any, Callable

import torch

from dgr_runner.adapters.pytorch.messages import PYTORCH
from dgr_runner.adapters.pytorch.placement import Placement
from dgr_runner.adapters.pytorch.tensors import map_tensors, untraced
from dgr_runner.declined import Declined
from dgr_runner.errors.machine import decline_if_machine_failed
from dgr_runner.errors.table import Sign
from dgr_runner.opaque import Args, Function, Kwargs, Model, Tensor
from dgr_runner.recording.recorder import Recorder

LEAST_FREE_BYTES = 1 << 30
# Larger weights are made on the GPU at once, since the job's own memory is limited.
LARGEST_HOST_WEIGHT = 1_000_000
KEEP_STATISTICS = ("batch_norm", "instance_norm")  # torch does not count these writes


def first_with_room(count: int, start: int, free_bytes: Callable[[int], int]) -> int | None:
    """Jobs start at different GPUs, which spreads them."""
    for index in ((start + offset) % count for offset in range(count)):
        try:
            if free_bytes(index) >= LEAST_FREE_BYTES:
                return index
        except RuntimeError:
            continue  # in exclusive use, or too full for one more context
    return None


def check_indices(op: str, args: Args, kwargs: Kwargs, operands: list[Tensor]) -> None:
    """Raises as the CPU does. On a GPU these are device-side asserts, after which the process can run nothing."""
    if op == "embedding":
        indices, count = operands[0], len(operands[1])
    elif op in ("cross_entropy", "nll_loss") and not operands[1].is_floating_point() and operands[0].dim() > 1:
        indices, count = operands[1][operands[1] != kwargs.get("ignore_index", -100)], operands[0].shape[1]
    else:
        return
    outside = indices[(indices < 0) | (indices >= count)]
    if len(outside):
        what = "index out of range in self" if op == "embedding" else f"Target {int(outside[0])} is out of bounds."
        raise IndexError(what)


def with_operands_moved(op: str, function: Function, args: Args, kwargs: Kwargs, move: Function) -> Any:
    """What the operation writes into an operand's copy goes back to that operand."""
    pairs: dict[int, tuple[Tensor, Tensor, int]] = {}
    keeps_gradients = torch.is_grad_enabled()

    def moved(tensor: Tensor) -> Tensor:
        if id(tensor) not in pairs:
            # A tensor that is made in inference mode does not count its writes.
            with torch.inference_mode(False), torch.set_grad_enabled(keeps_gradients):
                copy = move(tensor)
            if copy is tensor:
                return tensor
            pairs[id(tensor)] = tensor, copy, copy._version
        return pairs[id(tensor)][1]

    result = function(*map_tensors(args, moved), **map_tensors(kwargs, moved))
    statistics = args[1:3] if op in KEEP_STATISTICS else ()
    statistics += tuple(kwargs.get(name) for name in ("running_mean", "running_var"))
    originals: dict[int, Tensor] = {}
    for tensor, copy, version in pairs.values():
        if copy._version != version or any(tensor is each for each in statistics):
            originals[id(copy)] = (tensor if tensor.shape == copy.shape else tensor.resize_(copy.shape)).copy_(copy)
    return map_tensors(result, lambda output: originals.get(id(output), output))


class GpuPlacement(Placement):
    """Nothing goes to `meta`. We may have moved a model that its script leaves on the CPU, so operands follow it."""

    def __init__(self, recorder: Recorder) -> None:
        super().__init__(recorder, "cuda")
        self.is_spoilt = False
        self._index: int | None = None

    def claim(self) -> None:
        if self._index is None:
            self._index = first_with_room(torch.cuda.device_count(), os.getpid(), _free_bytes)
            if self._index is None:
                raise Declined("busy", "every GPU is busy or full; try again, or use --device cpu")
            torch.cuda.set_device(self._index)

    def bring(self, model: Model, inputs: object) -> Any:
        with untraced():
            model.to("cuda")
            # Lengths stay, as packed sequences need them to.
            return map_tensors(inputs, lambda t: t.cuda() if t.dim() > 1 or t.is_floating_point() else t)

    def run(self, op: str, function: Function, args: Args, kwargs: Kwargs, operands: list[Tensor]) -> Any:
        if op == "to":
            args = tuple(map(_our_gpu, args))
        if op in ("cuda", "numpy", "__array__"):
            args = (args[0],) if op == "cuda" else (args[0].cpu(), *args[1:])
        if "device" in kwargs:
            kwargs = {**kwargs, "device": _our_gpu(kwargs["device"])}
        is_weight = op == "empty" and self._recorder.building and kwargs.get("device") is None
        if is_weight and function(*args, **{**kwargs, "device": "meta"}).numel() > LARGEST_HOST_WEIGHT:
            kwargs = {**kwargs, "device": "cuda"}
        try:
            check_indices(op, args, kwargs, operands)
            return function(*args, **kwargs)
        except RuntimeError as error:
            if PYTORCH.shows(error, Sign.MIXED_DEVICES):
                return with_operands_moved(op, function, args, kwargs, _on_gpu)
            self.explain(error)
            raise

    def explain(self, error: RuntimeError) -> None:
        if PYTORCH.shows(error, Sign.GPU_SPOILT):
            self.is_spoilt = True
        elif PYTORCH.shows(error, Sign.OUT_OF_MEMORY):
            free, total = torch.cuda.mem_get_info()
            site = self._recorder.project.here()
            place = f" at {site['path']}:{site['line']}" if site else ""
            if total - free - torch.cuda.memory_reserved() > total / 10:
                raise Declined("busy", f"the GPU ran out of memory{place} while others were using it") from error
            raise Declined("stopped", f"it ran out of GPU memory{place}") from error
        else:
            decline_if_machine_failed(error)


def _free_bytes(index: int) -> int:
    return int(torch.cuda.mem_get_info(index)[0])


def _our_gpu(value: object) -> Any:
    is_gpu = isinstance(value, (str, torch.device)) and str(value).startswith("cuda")
    return "cuda" if is_gpu or type(value) is int else value


def _on_gpu(tensor: Tensor) -> Any:
    return tensor.cuda()
