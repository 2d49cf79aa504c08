"""Dropout that stays on when the model is evaluated."""

from __future__ import annotations

from dgr_runner.adapters.pytorch.probes.watching import Operation, Watcher
from dgr_runner.laws.log import Log
from dgr_runner.opaque import Model
from dgr_runner.protocol import PlainHintKind
from dgr_runner.reading.source import says

DRAWS = {"bernoulli", "rand", "rand_like", "uniform", "stochastic_depth"}
NOISE = {"randn", "randn_like", "normal"}
HINT_KINDS: dict[str, PlainHintKind] = {
    "function": "dropout-function",
    "forced": "dropout-forced",
    "noise": "dropout-noise",
    "attention": "dropout-attention",
    "layer": "dropout-layer",
    "draw": "dropout-draw",
}


def rate_of(operation: Operation) -> float:
    """The share of values that an operation drops."""
    name = operation.name
    if "dropout" in name:
        is_on = operation.argument(2, "training", operation.kwargs.get("train"))
        return float(operation.argument(1, "p", 0)) if is_on else 0
    return float(operation.argument(4, "dropout_p", 0)) if name == "scaled_dot_product_attention" else 0


class DropoutInEval(Watcher):
    """Watches a run in evaluation mode."""

    def __init__(self, log: Log, model: Model) -> None:
        super().__init__(log)
        self._registered = set(map(id, model.modules()))

    def operation(self, operation: Operation) -> None:
        source, site = self.log.source, operation.site
        obedient = f"dropout follows the mode in {source.scope(site)}"
        if rate_of(operation):
            kind = "attention" if "attention" in operation.name else "layer" if operation.built else "function"
        elif operation.name in DRAWS and says("drop", source.scope(site), source.statement(site)):
            kind = "draw"
        elif operation.name in NOISE and says(r"augment|jitter|regulari[sz]", source.function(site)):
            kind = "noise"
        else:
            if "dropout" in operation.name:
                self.log.sound(obedient)
            return
        if kind == "layer" and id(operation.module) in self._registered:
            return  # something put it back in training mode
        code, excuse = _code(source.statement(site)), None
        if kind == "layer" and source.mention(r"distributed(\.| import )rpc", source.loaded()):
            excuse = "the layer is part of another worker's model"
        elif kind == "function" and says(r"training\s*=\s*True", code):
            kind = "forced"  # a decision, unless it silently replaces dropout that followed the mode
        elif kind != "layer" and says(r"\btrain(ing)?\b|,\s*True\s*[,)]", code):
            excuse = "the call says when it is on"
        why = {
            "function": f"`{operation.name}` drops values unless it is given `training=self.training`",
            "forced": "it is called with `training=True`",
            "noise": "the noise is drawn whatever `self.training` says",
            "attention": "`scaled_dot_product_attention` applies `dropout_p` in every mode",
            "layer": "the layer is not registered in the model, so `eval()` does not reach it",
            "draw": "the mask is drawn whatever `self.training` says",
        }
        self.log.report(
            "dropout-in-eval",
            source.scope(site),
            f"{'noise' if kind == 'noise' else 'dropout'} stays on in eval mode: {why[kind]}",
            [operation.built, site],
            requires=obedient if kind == "forced" else None,
            alone=kind not in ("forced", "noise"),
            hint={"kind": HINT_KINDS[kind]},
            varied={"kind": "twice"},
            excuse=excuse,
        )


def _code(statement: str) -> str:
    return "\n".join(line.partition("#")[0] for line in statement.split("\n"))
