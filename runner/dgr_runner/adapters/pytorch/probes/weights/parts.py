"""The attributes that hold a model's parameters, and where they were set."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass

import torch

from dgr_runner.opaque import Model
from dgr_runner.protocol import Site
from dgr_runner.reading.source import Source


@dataclass
class Part:
    """An attribute that holds parameters."""

    name: str
    owner: Model
    attribute: str


def site_of(part: Part, source: Source) -> Site | None:
    """Where it was set: by its owner's class, unless a script has replaced it."""
    value = getattr(part.owner, part.attribute, None)
    built = vars(value).get("_dgr_built") if isinstance(value, torch.nn.Module) else None
    is_replaced = built and not source.scope(built).endswith("__init__") and part.attribute in source.statement(built)
    return built if is_replaced else source.assignment(part.owner, part.attribute) or built


def parts_of(model: Model, parameter_name: str) -> list[Part]:
    """The attributes on a parameter's path that the project's code named, outermost first."""
    names, owner, parts = parameter_name.split("."), model, []
    for depth, name in enumerate(names):
        if not depth or not (type(owner).__module__.startswith("torch.") or name.isdigit()):
            parts.append(Part(".".join(names[: depth + 1]), owner, name))
        owner = getattr(owner, name, None)
    return parts


def widest_part(model: Model, parameter_name: str, affected: Collection[str]) -> Part:
    """The outermost attribute in which every trainable parameter is affected."""
    others = [name for name, p in model.named_parameters() if p.requires_grad and name not in affected]
    parts = parts_of(model, parameter_name)
    return next((part for part in parts if not any(name.startswith(f"{part.name}.") for name in others)), parts[-1])
