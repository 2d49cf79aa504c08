"""A script that evaluates in training mode, or goes on training in eval mode."""

from __future__ import annotations

import ast
import sys
from typing import Any

import torch

from dgr_runner.adapters.pytorch.probes.conditions.dropout import rate_of
from dgr_runner.adapters.pytorch.probes.watching import Operation, Watcher
from dgr_runner.laws.log import Log
from dgr_runner.opaque import Model, Tensor
from dgr_runner.protocol import Site
from dgr_runner.reading.source import says

EVALUATING = r"eval|valid|test|predict|accuracy"
TRAIN_CALL = r"\.train\("


class Modes(Watcher):
    def __init__(self, log: Log) -> None:
        super().__init__(log)
        self._seen: set[tuple[str, int]] = set()
        self._training_at: list[Site] = []
        self._trained: set[int] = set()
        self._left: tuple[Any, Site, list[Site], str] | None = None

    def before_backward(self, loss: Tensor, site: Site | None) -> None:
        self._training_at = self._training_at or self.log.source.callers()

    def operation(self, operation: Operation) -> None:
        is_norm = operation.name == "batch_norm" and operation.argument(1, "running_mean") is not None
        layer = operation.module
        if layer is None or not (is_norm or ("dropout" in operation.name and operation.argument(1, "p"))):
            return
        if torch.is_grad_enabled() and layer.training:
            self._trained.add(id(layer))
            return
        source = self.log.source
        callers = source.callers()
        outside = [site for site in callers if not source.scope(site).endswith(".forward")]
        if not outside or (outside[0]["path"], outside[0]["line"]) in self._seen:
            return
        self._seen.add((outside[0]["path"], outside[0]["line"]))
        if not layer.training:
            self.log.sound("evaluation in eval mode")
            if id(layer) in self._trained:
                self._check_return(layer, outside)
        elif is_norm or rate_of(operation):
            self._check_evaluation(outside, "batch statistics" if is_norm else "dropout")

    def _check_evaluation(self, callers: list[Site], active: str) -> None:
        source = self.log.source
        caller = next((site for site in callers if says(EVALUATING, source.scope(site).split(".")[-1])), None)
        so_far = source.function(caller).partition(source.statement(caller) or "\0")[0]
        if caller and not says(TRAIN_CALL, so_far):
            message = f"`{source.scope(caller)}` evaluates the model in training mode, with {active} on"
            requires = "evaluation in eval mode"
            self.log.report(
                "dropout-in-eval", source.scope(caller), message, callers, requires, False, hint={"kind": "no-eval"}
            )

    def _check_return(self, layer: Model, callers: list[Site]) -> None:
        """We stop before the next turn of the loop, so whether that turn switches back is read from its text."""
        source = self.log.source
        training = [node for site in self._training_at for node in source.enclosing(site)]
        for depth, site in enumerate(callers):
            loops = [n for n in source.enclosing(site) if isinstance(n, (ast.For, ast.While)) and n in training]
            if loops:
                inner = [*callers[:depth], *self._training_at[: len(self._training_at) - len(callers) + depth]]
                if not says(TRAIN_CALL, ast.unparse(loops[-1]), *map(source.function, inner)):
                    loop: Site = {"path": site["path"], "line": loops[-1].lineno}
                    self._left = (layer, loop, callers[: depth + 1], self._variable_of(layer, site))
                return

    def _variable_of(self, layer: Model, site: Site) -> str:
        """What the code at that line calls the model."""
        frame: Any = sys._getframe()
        while (self.log.source.project.relative(frame.f_code.co_filename), frame.f_lineno) != tuple(site.values()):
            frame = frame.f_back
        models = {name: value for name, value in frame.f_locals.items() if isinstance(value, torch.nn.Module)}
        return next((name for name, model in models.items() if layer in model.modules()), "")

    def conclude(self) -> None:
        if self._left and not self._left[0].training:
            _, loop, callers, name = self._left
            source = self.log.source
            switches = [source.nearby(site, ".eval()") for site in callers]
            message = "the model stays in eval mode after its evaluation, so training goes on without dropout or "
            message += "batch statistics"
            sites = [*switches, *callers]
            self.log.report(
                "left-in-eval-mode",
                source.scope(loop),
                message,
                sites,
                hint={"kind": "no-train", "site": loop, "name": name},
            )
