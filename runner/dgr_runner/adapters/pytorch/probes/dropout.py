"""Dropout that stays on when the model is evaluated."""

from __future__ import annotations

from typing import Any

import torch

from dgr_runner.adapters.pytorch.probes.source import says
from dgr_runner.adapters.pytorch.probes.watching import Log, Operation, Watcher
from dgr_runner.protocol import Site

DRAWS = {"bernoulli", "rand", "rand_like", "uniform", "stochastic_depth"}
ON_PURPOSE = (
    r"monte|\bmc\b|mc_|mcdrop|uncertain|bayes|on purpose|deliberate|intention"
    r"|\b(even|also|always|stays?|keeps?|kept)\b.*\b(eval|infer|test)"
)
EVALUATING = r"eval|valid|test|predict"


def rate_of(operation: Operation) -> float:
    """The share of values that an operation drops."""
    name = operation.name
    if "dropout" in name:
        is_on = operation.argument(2, "training", operation.kwargs.get("train"))
        return float(operation.argument(1, "p", 0)) if is_on else 0
    return float(operation.argument(4, "dropout_p", 0)) if name == "scaled_dot_product_attention" else 0


class DropoutInEval(Watcher):
    """Watches a run in evaluation mode."""

    def __init__(self, log: Log, model: Any) -> None:
        super().__init__(log)
        self._registered = set(map(id, model.modules()))

    def operation(self, operation: Operation) -> None:
        source, site = self.log.source, operation.site
        if rate_of(operation):
            kind = "attention" if "attention" in operation.name else "layer" if operation.built else "function"
        elif operation.name in DRAWS and says("drop", source.scope(site), source.statement(site)):
            kind = "draw"
        else:
            return
        if kind == "layer" and id(operation.module) in self._registered:
            return  # something put it back in training mode
        if kind != "layer" and says(r"\btrain(ing)?\b|,\s*True\s*[,)]", _code(source.statement(site))):
            return  # the author chose when it is on
        if says(ON_PURPOSE, source.scope(site), source.function(site)):
            return
        why = {
            "function": f"`{operation.name}` drops values unless it is given `training=self.training`",
            "attention": "`scaled_dot_product_attention` applies `dropout_p` in every mode",
            "layer": "the layer is not registered in the model, so `eval()` does not reach it",
            "draw": "the mask is drawn whatever `self.training` says",
        }
        message = f"dropout stays on in eval mode: {why[kind]}"
        self.log.report("dropout-in-eval", source.scope(site), message, [operation.built, site], kind=f"dropout-{kind}")


class EvaluationMode(Watcher):
    """Watches a script for an evaluation that leaves the model in training mode."""

    def __init__(self, log: Log) -> None:
        super().__init__(log)
        self._seen: set[str] = set()

    def operation(self, operation: Operation) -> None:
        is_norm = operation.name == "batch_norm" and operation.argument(1, "running_mean") is not None
        if torch.is_grad_enabled() or operation.built is None or not (is_norm or "dropout" in operation.name):
            return
        source = self.log.source
        caller = next((s for s in source.callers() if says(EVALUATING, source.scope(s).split(".")[-1])), None)
        scope = source.scope(caller)
        if caller is None or scope in self._seen:
            return
        self._seen.add(scope)
        if not operation.module.training:
            self.log.sound("evaluation in eval mode")
        elif (is_norm or rate_of(operation)) and not says(rf"{ON_PURPOSE}|\.train\(\)", _before(source, caller)):
            active = "batch statistics" if is_norm else "dropout"
            message = f"`{scope}` evaluates the model in training mode, with {active} on"
            self.log.report(
                "dropout-in-eval", scope, message, [caller], "evaluation in eval mode", alone=False, kind="no-eval"
            )


def _code(statement: str) -> str:
    return "\n".join(line.partition("#")[0] for line in statement.split("\n"))


def _before(source: Any, site: Site) -> str:
    """The function's text up to that line."""
    text: str = source.function(site)
    return text.partition(source.statement(site))[0]
