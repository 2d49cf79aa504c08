"""NaN or infinity in outputs, losses or gradients, traced to the operation that first made one."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from dgr_runner.adapters.pytorch.probes import graph
from dgr_runner.adapters.pytorch.probes.watching import Operation, Watcher
from dgr_runner.laws.log import Log
from dgr_runner.opaque import Args, Tensor
from dgr_runner.protocol import Site

# Looking at every result would double the cost of a run.
STEEP = {
    *("log", "log2", "log10", "log1p", "sqrt", "rsqrt", "pow", "div", "truediv", "rtruediv", "rdiv", "reciprocal"),
    *("exp", "acos", "asin", "atanh", "atan2", "logit", "std", "var", "norm", "vector_norm", "cdist", "logsumexp"),
}
RISKY = {*STEEP, "softmax", "log_softmax", "mean", "mul", "rmul", "multi_head_attention_forward", "cross_entropy"}
RISKY |= {"scaled_dot_product_attention", "kl_div", "nll_loss", "ctc_loss"}


@dataclass
class Culprit:
    op: str
    sites: list[Site | None]
    operand: Tensor  # the one at whose zero the operation is singular

    def is_at_zero(self) -> bool:
        values = self.operand.detach()
        return bool((values == 0).any()) and not bool((values < 0).any())


class NonFinite(Watcher):
    """`certain` says that the values come from the project and not from us."""

    def __init__(self, log: Log, certain: bool) -> None:
        super().__init__(log)
        self._certain = certain
        self._forward: Culprit | None = None
        self._backward: Culprit | None = None
        self._masks: list[Site | None] = []
        self._found = False
        self._is_scaled = False

    def operation(self, operation: Operation) -> None:
        if operation.name == "masked_fill" and operation.site not in self._masks:
            self._masks.append(operation.site)
        if operation.name not in RISKY or self._forward or not operation.outputs:
            return
        output = operation.outputs[0]
        operand = operation.operands[-1 if "div" in operation.name else 0]
        culprit = Culprit(operation.name, [operation.site, operation.built], operand)
        if is_spoilt(output, allow_masked=operation.name not in STEEP):
            masks = self._masks[-1:] if "softmax" in operation.name else []
            culprit.sites += [*masks, *graph.trail(operand)]
            self._forward = culprit
        elif operation.name in STEEP and output.grad_fn is not None:
            output.grad_fn.register_hook(lambda given, received: self._differentiated(culprit, given, received))

    def _differentiated(self, culprit: Culprit, given: tuple[Any, ...], received: tuple[Any, ...]) -> None:
        if self._backward is None and any(map(is_spoilt, given)) and not any(map(is_spoilt, received)):
            self._backward = culprit

    def scaling(self, args: Args, site: Site | None) -> None:
        self._is_scaled = True  # gradients may then overflow, and the scaler skips the step

    def before_backward(self, loss: Tensor, site: Site | None) -> None:
        if is_spoilt(loss):
            self.report("the loss", self._forward, [site, *graph.trail(loss)])

    def after_backward(self, loss: Tensor, site: Site | None) -> None:
        suspect = self._backward or self._forward
        if suspect and not self._is_scaled and any(is_spoilt(leaf.grad) for leaf in graph.leaves(loss).values()):
            self.report("the gradients", suspect, [site])
        elif not self._found and not loss.is_meta:
            self.log.sound("finite values")

    def check_outputs(self, outputs: list[Tensor]) -> None:
        spoilt = next((output for output in outputs if is_spoilt(output, allow_masked=output.dim() > 0)), None)
        if spoilt is not None:
            self.report("the output", self._forward, graph.trail(spoilt))

    def report(self, place: str, culprit: Culprit | None, sites: list[Site | None]) -> None:
        if self._found:
            return
        self._found = True
        is_gradient = culprit is not None and culprit is self._backward
        origin = f", first from {'the derivative of ' * is_gradient}`{culprit.op}`" if culprit else ""
        self.log.report(
            "non-finite",
            "values",
            f"NaN or infinity reaches {place}{origin}",
            [*(culprit.sites if culprit else []), *sites],
            requires="finite values",
            alone=self._certain,
            hint={
                "kind": "non-finite",
                "op": culprit.op if culprit else "",
                "atZero": culprit is not None and culprit.is_at_zero(),
            },
        )


def is_spoilt(tensor: Tensor, allow_masked: bool = False) -> bool:
    """Minus infinity is how scores are masked."""
    if tensor is None or tensor.is_meta or not tensor.is_floating_point() or tensor.is_sparse or tensor.is_nested:
        return False
    values = tensor.detach()
    if bool(values.sum().isfinite()):
        return False
    return bool((values.isnan() | values.isposinf() if allow_masked else ~values.isfinite()).any())
