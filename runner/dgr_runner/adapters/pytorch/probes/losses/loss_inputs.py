"""Probabilities where logits are expected, and the other way round."""

from __future__ import annotations

from dgr_runner.adapters.pytorch.probes import graph
from dgr_runner.adapters.pytorch.probes.watching import Operation, Watcher
from dgr_runner.opaque import GraphNode

WANT_LOGITS = {
    "cross_entropy": ("Softmax", "Sigmoid"),
    "binary_cross_entropy_with_logits": ("Softmax", "Sigmoid"),
    "multilabel_soft_margin_loss": ("Softmax", "Sigmoid"),
    "log_softmax": ("Softmax",),
    "softmax": ("Softmax",),
    "sigmoid": ("Sigmoid",),
}
WANT_LOG_PROBABILITIES = {"nll_loss", "kl_div", "ctc_loss"}
LAYER_OUTPUTS = ("Addmm", "Mm", "Convolution", "Linear")


class LossInputs(Watcher):
    def operation(self, operation: Operation) -> None:
        name = operation.name
        if name not in WANT_LOGITS and name not in WANT_LOG_PROBABILITIES:
            return
        scores = operation.operands[0]
        node = graph.producer(scores)
        if node is None:
            return
        kind = graph.kind_of(node)
        made_by = "linear" if graph.operation_of(node) == "linear" else kind.lower()
        if kind in WANT_LOGITS.get(name, ()):
            if "soft" in name and _axis_size(operation) != _softmax_size(node):
                return  # over rows and then over columns
            message = f"`{name}` expects logits and gets the output of `{made_by}`, which flattens the gradients"
        elif name in WANT_LOG_PROBABILITIES and kind in ("Softmax", "Sigmoid"):
            message = f"`{name}` expects log-probabilities and gets the probabilities of `{made_by}`"
        elif name in WANT_LOG_PROBABILITIES and (kind in LAYER_OUTPUTS or made_by == "linear"):
            made_by, message = "logits", f"`{name}` expects log-probabilities and gets raw logits"
        else:
            return self._check_axis(operation, node)
        self.log.report(
            "wrong-loss-input",
            f"{name} of {made_by}",
            message,
            [operation.site, *graph.sites_of(node), operation.built],
            hint={
                "kind": "squashed",
                "op": name,
                "madeBy": made_by,
                "madeAt": [site for site in graph.sites_of(node) if site],
                "built": operation.built,
            },
        )

    def _check_axis(self, operation: Operation, node: GraphNode) -> None:
        scores = operation.operands[0]
        if operation.name != "nll_loss" or graph.kind_of(node) != "LogSoftmax" or scores.dim() < 2 or scores.is_meta:
            return
        if _softmax_size(node) != scores.shape[1] and float(scores.detach().float().logsumexp(1).abs().max()) > 0.05:
            self.log.report(
                "wrong-loss-input",
                "nll_loss over another axis",
                f"`log_softmax` runs over an axis of size {_softmax_size(node)}, not the {scores.shape[1]} classes",
                [*graph.sites_of(node), operation.site],
                hint={"kind": "softmax-axis", "madeAt": [site for site in graph.sites_of(node) if site]},
            )


def _axis_size(operation: Operation) -> int:
    axis = operation.argument(1, "dim")
    return int(operation.operands[0].shape[-1 if axis is None else axis])


def _softmax_size(node: GraphNode) -> int:
    axis = node._saved_dim
    # Autograd keeps a negative axis as an unsigned number.
    return int(node._saved_result.shape[axis - 2**64 if axis >= 2**63 else axis])
