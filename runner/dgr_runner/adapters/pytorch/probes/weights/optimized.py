"""Parameters that get gradients and belong to no optimizer."""

from __future__ import annotations

import re
from typing import Any, Callable

from dgr_runner.adapters.pytorch.probes import graph
from dgr_runner.adapters.pytorch.probes.watching import Operation, Watcher
from dgr_runner.adapters.pytorch.probes.weights.copies import is_filled
from dgr_runner.adapters.pytorch.probes.weights.parts import site_of, widest_part
from dgr_runner.laws.log import Log, general, listed
from dgr_runner.opaque import Model, Optimizer, Tensor
from dgr_runner.protocol import NotInOptimizerHintPart, Site

MOST_NAMED = 64


class Optimized(Watcher):
    def __init__(self, log: Log, models: Callable[[], list[Any]]) -> None:
        super().__init__(log)
        self._models = models
        self._seen: list[Model] = []
        self._layers: dict[int, Any] = {}
        self._optimizers: list[tuple[Any, Site | None]] = []
        self.reached: dict[int, Any] = {}

    def operation(self, operation: Operation) -> None:
        self._layers[id(operation.module)] = operation.module

    def optimizer_made(self, optimizer: Optimizer, site: Site | None) -> None:
        self._optimizers.append((optimizer, site))

    def after_backward(self, loss: Tensor, site: Site | None) -> None:
        self._seen = self._models()
        self.reached.update(graph.leaves(loss))

    def conclude(self) -> None:
        held = {id(p) for optimizer, _ in self._optimizers for group in optimizer.param_groups for p in group["params"]}
        if not self._optimizers or not self.reached:
            return
        self.log.sound("an optimizer")
        for model in self._outermost():
            named = [(name, p) for name, p in model.named_parameters() if id(p) in self.reached and p.requires_grad]
            missing = [name for name, parameter in named if id(parameter) not in held]
            if missing and len(missing) == len(named):
                self._report_model(model)
            elif missing:
                self._report_parts(model, missing)

    def _outermost(self) -> list[Any]:
        """The project's models, and layers that the script uses on their own."""
        candidates = {id(m): m for m in [*self._seen, *self._layers.values()] if m is not None}
        inner = {id(part) for model in candidates.values() for part in model.modules() if part is not model}
        return [model for key, model in candidates.items() if key not in inner]

    def _report_model(self, model: Model) -> None:
        built = self._construction_of(model)
        name = type(model).__name__
        if built and model.training:
            message = f"`{name}` gets gradients but is in no optimizer, so it keeps its initial weights"
            self._report(name, message, built, [], self._excuse(model))

    def _construction_of(self, model: Model) -> Site | None:
        """A loaded checkpoint may be meant to stay as it is."""
        source = self.log.source
        if type(model).__module__.startswith("torch."):
            built: Site | None = vars(model).get("_dgr_built")
            return built if "." not in source.scope(built).removesuffix(".py") else None
        return source.mention(rf"(?m)^[ \t]*\w+ = {type(model).__name__}\(")

    def _report_parts(self, model: Model, missing: list[str]) -> None:
        source = self.log.source
        parts = {
            general(part.name): part for part in (widest_part(model, name, missing) for name in missing[:MOST_NAMED])
        }
        excuses = {name: self._excuse(getattr(p.owner, p.attribute, None)) for name, p in parts.items()}
        names = [name for name in parts if not excuses[name]] or list(parts)
        message = f"no optimizer holds {listed(names)} of `{type(model).__name__}`, so training never updates it"
        subject, defined = f"{type(model).__name__} {names[0]}", site_of(parts[names[0]], source)
        self._report(subject, message, defined, _largest_parts(model, missing), excuses[names[0]])

    def _excuse(self, module: object) -> str | None:
        if is_filled(module, self.log.source.project):
            return "its weights come from a checkpoint, a library or another model"
        return None

    def _report(
        self, subject: str, message: str, defined: Site | None, parts: list[NotInOptimizerHintPart], excuse: str | None
    ) -> None:
        made = [site for _, site in self._optimizers if site]
        self.log.report(
            "not-in-optimizer",
            subject,
            message,
            [defined, *made],
            requires="an optimizer",
            alone=bool(parts),
            hint={"kind": "not-in-optimizer", "defined": defined, "optimizers": made, "parts": parts},
            excuse=excuse,
        )


def _largest_parts(model: Model, missing: list[str]) -> list[NotInOptimizerHintPart]:
    """The fewest modules and parameters that hold the missing ones and no others, as Python spells them."""
    others = [name for name, p in model.named_parameters() if name not in missing and p.requires_grad]
    parts: dict[str, bool] = {}
    for name in missing:
        pieces = name.split(".")
        prefixes = (".".join(pieces[: depth + 1]) for depth in range(len(pieces)))
        prefix = next(each for each in prefixes if not any(other.startswith(f"{each}.") for other in others))
        parts[re.sub(r"\.(\d+)", r"[\1]", prefix)] = prefix != name
    return [{"name": name, "isModule": is_module} for name, is_module in parts.items()]
