"""Tensors that would stay on the CPU while the model runs on a GPU.

It follows where each tensor would live while the real values are computed. Moving the model to `meta` would tell the
same, but takes over a second to start and rejects code that depends on data.
"""

from __future__ import annotations

import re
import sys
from dataclasses import dataclass
from typing import Any

import torch

from dgr_runner.adapters.pytorch.probes.watching import Operation, Watcher
from dgr_runner.adapters.pytorch.tensors import tensors_in
from dgr_runner.laws.log import Log
from dgr_runner.opaque import Args, Kwargs, Model, Tensor
from dgr_runner.protocol import Site
from dgr_runner.reading.source import says

USES_A_GPU = r"cuda|\bmps\b|\bdevice\b|accelerat|[lL]ightning|\bgpus?\b"
# These take their other operand from any device.
TOLERANT = {"getitem", "setitem", "copy", "type_as", "to", "expand_as", "view_as", "reshape_as", "index_put"}
TOLERANT |= {"pack_padded_sequence", "pad_packed_sequence", "ctc_loss", "tensor_split", "new_tensor", "lstm", "gru"}
# Any further tensor that these get is read as a number.
TOLERANT |= {"pad", "view", "reshape", "expand", "repeat", "tile", "narrow", "unflatten", "unfold", "split", "chunk"}
TOLERANT |= {"interpolate", "roll", "topk", "adaptive_avg_pool1d", "adaptive_avg_pool2d", "adaptive_max_pool2d"}


def moves(op: str, args: Args, kwargs: Kwargs) -> bool:
    """Whether the code says where the result is to live."""
    if op == "to":
        return any(not isinstance(value, (torch.dtype, bool)) for value in (*args[1:], kwargs.get("device", False)))
    return op in ("cuda", "type_as") or kwargs.get("device") is not None


def note_placement(op: str, args: Args, kwargs: Kwargs, operands: list[Tensor], result: object) -> None:
    """Called for every operation, since constructors and scripts place constants too."""
    if not isinstance(result, torch.Tensor):
        return
    if moves(op, args, kwargs) or any("_dgr_placed" in vars(operand) for operand in operands):
        vars(result)["_dgr_placed"] = True


@dataclass
class Home:
    """Why a tensor is on the CPU."""

    name: str
    site: Site | None
    is_attribute: bool


class CpuTensors(Watcher):
    def __init__(self, log: Log, model: Model) -> None:
        super().__init__(log)
        self._on_cpu: dict[int, tuple[Any, Home]] = {}
        self._on_device: dict[int, Any] = {id(t): t for t in [*model.parameters(), *model.buffers()]}
        self._is_sound = True
        self._model = model
        self._applies = bool(log.source.mention(USES_A_GPU)) and not log.source.mention("set_default_(device|tensor)")
        for owner in model.modules():
            if log.source.project.symbol(type(owner)) and not {"to", "_apply", "cuda"} & vars(type(owner)).keys():
                self._note_constants(owner)

    def _note_constants(self, owner: Model) -> None:
        for name, value in vars(owner).items():
            for tensor in tensors_in(value, 1) if name not in ("_parameters", "_buffers") else ():
                site = self.log.source.assignment(owner, name)
                self._note(tensor, Home(f"{type(owner).__name__}.{name}", site, is_attribute=True))
        for name, value in vars(sys.modules[type(owner).__module__]).items():
            if isinstance(value, torch.Tensor):
                self._note(value, Home(name, self.log.source.mention(rf"(?m)^{name} ="), is_attribute=False))

    def _note(self, tensor: Tensor, home: Home) -> None:
        is_free = not {"_dgr_placed", "_dgr_output"} & vars(tensor).keys() and not tensor.requires_grad
        if is_free and id(tensor) not in self._on_device:
            self._on_cpu[id(tensor)] = (tensor, home)

    def operation(self, operation: Operation) -> None:
        homes = [self._on_cpu[id(t)][1] for t in operation.operands if id(t) in self._on_cpu and t.dim()]
        elsewhere = [t for t in operation.operands if id(t) not in self._on_cpu and t.dim()]
        if moves(operation.name, operation.args, operation.kwargs) or says(r"^new_|^type$", operation.name):
            for output in operation.outputs:
                self._on_cpu.pop(id(output), None)
            if self._follows_a_device(operation):
                self._on_device.update({id(output): output for output in operation.outputs})
        elif homes and any(self._is_on_device(tensor) for tensor in elsewhere):
            is_state = operation.name in ("lstm", "gru") and any(
                id(t) in self._on_cpu and t.is_floating_point() for t in operation.operands
            )
            if operation.name not in TOLERANT or is_state:
                self._report(operation, homes[0])
        elif all(id(operand) in self._on_cpu for operand in operation.operands):
            known = [self._on_cpu[id(operand)][1] for operand in operation.operands]
            home = known[0] if known else Home(f"torch.{operation.name}", operation.site, is_attribute=False)
            if operation.built is None:
                self._on_cpu.update({id(output): (output, home) for output in operation.outputs})
        elif operation.name != "cpu" and any(map(self._is_on_device, operation.operands)):
            self._on_device.update({id(output): output for output in operation.outputs if not output.requires_grad})

    def _follows_a_device(self, operation: Operation) -> bool:
        """Whether it is put where an input or a weight is, as in `torch.arange(n, device=x.device)`."""
        owners = re.findall(r"(\w+)\.device\b", self.log.source.statement(operation.site))
        strays = {home.name.rpartition(".")[2] for _, home in self._on_cpu.values()}
        return moves(operation.name, operation.args, operation.kwargs) and bool(
            set(owners) - {*strays, "torch", "self"}
        )

    def _is_on_device(self, tensor: Tensor) -> bool:
        return id(tensor) in self._on_device or tensor.requires_grad or "_dgr_input" in vars(tensor)

    def _report(self, operation: Operation, home: Home) -> None:
        self._is_sound = False
        if not self._applies:
            return
        what = f"`{home.name}` is not a buffer, so it" if home.is_attribute else f"the tensor from `{home.name}`"
        self.log.report(
            "tensor-left-on-cpu",
            home.name if home.is_attribute else self.log.source.scope(home.site),
            f"{what} stays on the CPU when the model moves to a GPU, where `{operation.name}` will fail",
            [home.site or operation.site],
            requires="one device",
            alone=bool(self.log.source.mention("cuda", self.log.source.files_using(self._model))),
            hint={
                "kind": "cpu-attribute" if home.is_attribute else "cpu-factory",
                "name": home.name.rpartition(".")[2],
            },
        )

    def conclude(self) -> None:
        if self._is_sound:
            self.log.sound("one device")
