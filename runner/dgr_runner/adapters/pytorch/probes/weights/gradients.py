"""Parameters that no gradient reaches."""

from __future__ import annotations

import ast
from typing import Literal

import torch

from dgr_runner.adapters.pytorch.probes import graph
from dgr_runner.adapters.pytorch.probes.subject import ModuleSubject
from dgr_runner.adapters.pytorch.probes.watching import Operation, Watcher
from dgr_runner.adapters.pytorch.probes.weights.copies import is_a_copy
from dgr_runner.adapters.pytorch.probes.weights.cuts import Cuts
from dgr_runner.adapters.pytorch.probes.weights.parts import Part, parts_of, site_of, widest_part
from dgr_runner.adapters.pytorch.tensors import tensors_in
from dgr_runner.laws.log import Log, general, listed
from dgr_runner.opaque import Model, Tensor
from dgr_runner.protocol import Site
from dgr_runner.reading.source import says

SEEDS = (1, 2)
MOST_NAMED = 64


class Uses(Watcher):
    """Where each parameter went into something that could be differentiated."""

    def __init__(self, log: Log) -> None:
        super().__init__(log)
        self.sites: dict[int, Site | None] = {}
        self.without_autograd: set[int] = set()

    def operation(self, operation: Operation) -> None:
        for operand in operation.operands:
            if isinstance(operand, torch.nn.Parameter):
                self.sites.setdefault(id(operand), operation.site)
                if not torch.is_grad_enabled():
                    self.without_autograd.add(id(operand))


def check_gradients(subject: ModuleSubject, outputs: list[Tensor], uses: Uses, cuts: Cuts, trained: set[int]) -> None:
    """`trained` has the parameters that the project's own loss reached."""
    model = subject.model
    if not any(output.requires_grad for output in outputs) and not cuts.cuts:
        return
    left = {name: p for name, p in model.named_parameters() if p.requires_grad and p.grad is None}
    forgotten: dict[tuple[type, str], bool] = {}

    def is_forgotten(part: Part) -> bool:
        key = (type(part.owner), part.attribute)
        if key not in forgotten:
            forgotten[key] = _is_forgotten(subject, part)
        return forgotten[key]

    for seed in (0, *SEEDS):  # layers may be skipped at random
        reached = graph.leaves(*(subject.run(True, seed=seed) if seed else outputs), *_kept_by(model))
        left = {name: p for name, p in left.items() if id(p) not in {*reached, *trained, *uses.without_autograd}}
        left = {
            name: p for name, p in left.items() if id(p) in uses.sites or any(map(is_forgotten, parts_of(model, name)))
        }
        if not left:
            return
    parts = {
        general(part.name): (part, left[name])
        for name in list(left)[MOST_NAMED::-1]
        for part in [widest_part(model, name, left)]
    }
    by_cause: dict[str, list[str]] = {}
    for name, (_, parameter) in reversed(parts.items()):
        by_cause.setdefault("used" if id(parameter) in uses.sites else name, []).append(name)
    for names in by_cause.values():
        _report(subject, names, *parts[names[-1]], uses, cuts)


def _report(subject: ModuleSubject, names: list[str], part: Part, parameter: Tensor, uses: Uses, cuts: Cuts) -> None:
    cut = next((cut for cut in reversed(cuts.cuts) if id(parameter) in graph.leaves(cut.source)), None)
    excuse = None
    if cut and cut.op == "data" and cut.source is parameter:
        excuse = "the code works on its values by hand"
    elif cut and is_a_copy(getattr(part.owner, part.attribute, None), list(subject.model.modules())):
        excuse = "it is a copy of a part that is trained, and its result is cut off"
    used = uses.sites.get(id(parameter))
    kind: Literal["cut", "discarded", "unused"] = (
        "cut" if cut else "discarded" if id(parameter) in uses.sites else "unused"
    )
    why = {
        "cut": f"`{cut and cut.op}` cuts it off from the output",
        "discarded": "what it computes does not reach the output",
        "unused": "nothing calls it",
    }
    subject.log.report(
        "no-gradient",
        f"{subject.name} {names[-1]}",
        f"no gradient reaches {listed(names)} of `{subject.name}`: {why[kind]}",
        [cut.site if cut else None, used, site_of(part, subject.log.source)],
        alone=kind != "unused",
        hint={
            "kind": kind,
            "op": cut.op if cut else "",
            "site": cut.site if cut else used,
            "name": part.attribute,
            "weight": next((name for name, each in subject.model.named_parameters() if each is parameter), ""),
            "defined": site_of(part, subject.log.source),
        },
        excuse=excuse,
    )


def _kept_by(model: Model) -> list[Tensor]:
    """Auxiliary losses are often left in an attribute for the caller."""
    values = (value for part in model.modules() for name, value in vars(part).items() if not name.startswith("_p"))
    return [tensor for value in values for tensor in tensors_in(value, 2) if tensor.grad_fn is not None]


def _is_forgotten(subject: ModuleSubject, part: Part) -> bool:
    """Whether no code reads the attribute. One that is read on a path that we did not take is in order."""
    source = subject.log.source
    if not source.project.symbol(type(part.owner)) or part.attribute.isdigit():
        return False
    # A subclass of a library's model leaves the calling to that library.
    if not source.project.symbol(next(cls for cls in type(part.owner).__mro__ if "forward" in vars(cls))):
        return False
    if says(r"getattr\(\s*self|children\(|_modules\b", source.of_classes(part.owner.modules())):
        return False
    homes = {symbol["path"] for symbol in map(source.project.symbol, type(part.owner).__mro__) if symbol}
    for path in {*homes, *source.files()}:
        if part.attribute in source.project.source(path):
            for node in ast.walk(source.project.syntax(path)):
                if (
                    isinstance(node, ast.Attribute)
                    and node.attr == part.attribute
                    and _may_use(subject, part, node, path)
                ):
                    return False
    return True


def _may_use(subject: ModuleSubject, part: Part, node: ast.Attribute, path: str) -> bool:
    source = subject.log.source
    site: Site = {"path": path, "line": node.lineno}
    if isinstance(node.ctx, ast.Store) or says(r"init\.\w+_\(|\.(zero|fill|normal|uniform)_\(", source.statement(site)):
        return False
    on_self = isinstance(node.value, ast.Name) and node.value.id == "self"
    family = {cls.__name__ for cls in type(part.owner).__mro__ + tuple(type(part.owner).__subclasses__())}
    return not on_self or source.scope(site).split(".")[0] in family
