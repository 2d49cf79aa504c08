"""What a model holds and what a call of it costs."""

from __future__ import annotations

import math
from typing import Any

import torch

from dgr_runner.adapters.pytorch.probes.subject import ModuleSubject
from dgr_runner.adapters.pytorch.probes.watching import Operation, Watcher
from dgr_runner.adapters.pytorch.tensors import shape_of
from dgr_runner.laws.log import Log
from dgr_runner.opaque import Model, Tensor
from dgr_runner.protocol import Profile

PRODUCTS = {"matmul", "rmatmul", "mm", "bmm", "linear"}
RECURRENT = {"lstm", "gru", "rnn_tanh", "rnn_relu", "lstm_cell", "gru_cell"}


class Costs(Watcher):
    """Counts two operations for each multiply-add of matrix products, convolutions, attention and recurrences."""

    def __init__(self, log: Log) -> None:
        super().__init__(log)
        self.flops = 0
        self._kept: dict[int, Any] = {}

    def operation(self, operation: Operation) -> None:
        self.flops += 2 * _multiply_adds(operation)

    def keeping(self) -> Any:
        """A context that sees what autograd keeps for the backward pass."""

        def keep(tensor: Tensor) -> Any:
            with torch._C.DisableTorchFunction():
                whole = tensor if tensor._base is None else tensor._base
                if not isinstance(whole, torch.nn.Parameter) and whole.layout == torch.strided:
                    self._kept[id(whole)] = whole
            return tensor

        return torch.autograd.graph.saved_tensors_hooks(keep, lambda tensor: tensor)

    def profile(self, model: Model) -> Profile:
        kept, self._kept = self._kept.values(), {}
        state = model.state_dict(keep_vars=True)
        return {
            "parameters": sum(math.prod(shape_of(parameter)) for parameter in model.parameters()),
            "state": {key: shape_of(value) for key, value in state.items() if isinstance(value, torch.Tensor)},
            "flops": self.flops,
            "activationBytes": sum(tensor.numel() * tensor.element_size() for tensor in kept),
        }


def peak_bytes(subject: ModuleSubject) -> int:
    """On a GPU: the weights, and the most that a forward and a backward pass add to them."""
    weights = [parameter for parameter in subject.model.parameters() if parameter.requires_grad]
    torch.cuda.reset_peak_memory_stats()
    before = torch.cuda.memory_allocated()
    sums = [output.sum().real for output in subject.run(True) if output.requires_grad]
    if sums and weights:
        torch.autograd.grad(sums, weights, allow_unused=True)
    held = sum(parameter.numel() * parameter.element_size() for parameter in subject.model.parameters())
    return int(held + torch.cuda.max_memory_allocated() - before)


def _multiply_adds(operation: Operation) -> int:
    name, operands = operation.name, operation.operands
    if len(operands) < 2 or not operation.outputs:
        return 0
    first, produced = shape_of(operands[0]), math.prod(shape_of(operation.outputs[0]))
    if name in PRODUCTS:
        return produced * first[-1]
    if name in ("addmm", "baddbmm"):
        return produced * shape_of(operands[1])[-1]
    if name.startswith("conv"):
        return (math.prod(first) if "transpose" in name else produced) * math.prod(shape_of(operands[1])[1:])
    if name == "scaled_dot_product_attention":
        return (math.prod(first) + produced) * shape_of(operands[1])[-2]
    if name == "multi_head_attention_forward":
        keys = shape_of(operands[1])
        return 2 * first[-1] * (math.prod(first) + math.prod(keys)) + 2 * math.prod(first) * keys[0]
    if name in RECURRENT:
        weights = (t for t in operands if isinstance(t, torch.nn.Parameter) and t.dim() == 2)
        return math.prod(first[:-1]) * sum(int(weight.numel()) for weight in weights)
    if name == "einsum" and isinstance(equation := operation.args[0], str) and "." not in equation:
        terms = equation.replace(" ", "").partition("->")[0].split(",")
        return math.prod({k: n for term, t in zip(terms, operands) for k, n in zip(term, shape_of(t))}.values())
    return 0
