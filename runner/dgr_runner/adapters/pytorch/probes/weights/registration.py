"""Weights that the model uses and does not own: held in a plain container, or made anew in each call."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import torch

from dgr_runner.adapters.pytorch.probes import graph
from dgr_runner.adapters.pytorch.probes.subject import ModuleSubject
from dgr_runner.adapters.pytorch.probes.watching import Operation, Watcher
from dgr_runner.adapters.pytorch.probes.weights.gradients import Uses
from dgr_runner.laws.log import Log
from dgr_runner.opaque import Model, Tensor
from dgr_runner.protocol import Site

UNSEEN = "so the optimizer, `.to()` and checkpoints miss it"


class Makers(Watcher):
    """The layer that first used each parameter."""

    def __init__(self, log: Log) -> None:
        super().__init__(log)
        self.built: dict[int, Site | None] = {}

    def operation(self, operation: Operation) -> None:
        for operand in operation.operands:
            if isinstance(operand, torch.nn.Parameter):
                self.built.setdefault(id(operand), operation.built)


def check_registration(
    subject: ModuleSubject, outputs: list[Tensor], known: dict[int, Any], uses: Uses, makers: Makers
) -> None:
    """`known` has the parameters of every model, as they were before the run that gave `outputs`."""
    strays = {key: leaf for key, leaf in graph.leaves(*outputs).items() if key not in known}
    if not strays:
        return
    for owner, attribute, value in _plain_attributes(subject.model):
        held = [key for tensor in _weights_in(value) for key in _sources_of(tensor) if key in strays]
        if held:
            _report_attribute(subject, owner, attribute, value)
            strays = {key: leaf for key, leaf in strays.items() if key not in held}
    strays = {key: leaf for key, leaf in strays.items() if isinstance(leaf, torch.nn.Parameter)}
    again = graph.leaves(*subject.run(True)) if strays else {}
    for key in strays.keys() - again.keys():
        made = makers.built.get(key) or uses.sites.get(key)
        scope = subject.log.source.scope(made)
        if not scope.endswith("__init__"):
            message = f"`{scope}` makes new random weights in each call, so they are never trained"
            subject.log.report(
                "parameter-in-forward", scope, message, [made, uses.sites.get(key)], hint={"kind": "made-in-call"}
            )


def _report_attribute(subject: ModuleSubject, owner: Model, attribute: str, value: Any) -> None:
    name = f"{type(owner).__name__}.{attribute}"
    site = subject.log.source.assignment(owner, attribute)
    if isinstance(value, torch.Tensor):
        if not subject.log.source.scope(site).endswith("__init__"):
            return  # an activation that is kept for later
        holder, message = "Parameter", f"`{name}` is a plain tensor, not a parameter, {UNSEEN}"
    else:
        first = next(iter(value.values() if isinstance(value, dict) else value))
        of_tensors = isinstance(first, torch.Tensor)
        if of_tensors and not isinstance(first, torch.nn.Parameter):
            return
        holder = ("Parameter" if of_tensors else "Module") + ("Dict" if isinstance(value, dict) else "List")
        message = f"`{name}` keeps its weights in a plain {type(value).__name__}, {UNSEEN}"
    subject.log.report("unregistered-parameter", name, message, [site], hint={"kind": "unregistered", "holder": holder})


def _plain_attributes(model: Model) -> Iterator[tuple[Any, str, Any]]:
    own = vars(torch.nn.Module())
    for owner in model.modules():
        if not type(owner).__module__.startswith("torch."):
            yield from ((owner, name, value) for name, value in vars(owner).items() if name not in own)


def _weights_in(value: object, depth: int = 3) -> list[Tensor]:
    if isinstance(value, torch.nn.Module):
        return list(value.parameters())
    if isinstance(value, torch.Tensor):
        return [value] if value.requires_grad else []
    items = value.values() if isinstance(value, dict) else value if isinstance(value, (list, tuple)) else ()
    return [weight for item in list(items)[:512] for weight in _weights_in(item, depth - 1)] if depth else []


def _sources_of(tensor: Tensor) -> list[int]:
    """`Parameter(...) * 0.02` is a tensor that only descends from a parameter."""
    sources = list(graph.leaves(tensor))
    return sources if len(sources) == 1 else []
