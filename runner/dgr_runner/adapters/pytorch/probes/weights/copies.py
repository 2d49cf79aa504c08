"""Weights that come from elsewhere, as a teacher's or a pretrained backbone's do, and need not be trained."""

from __future__ import annotations

import copy
from typing import Any

import torch

from dgr_runner import patches
from dgr_runner.loading.project import Project
from dgr_runner.opaque import Model


def mark_copies() -> None:
    real_load, real_copy = torch.nn.Module.load_state_dict, copy.deepcopy

    def load_state_dict(module: Model, /, *args: Any, **kwargs: Any) -> Any:
        _mark(module)  # the checkpoint may be absent
        return real_load(module, *args, **kwargs)

    def deepcopy(value: Any, *args: Any, **kwargs: Any) -> Any:
        twin = real_copy(value, *args, **kwargs)
        if not args and isinstance(twin, torch.nn.Module):
            _mark(twin)
        return twin

    patches.replace(torch.nn.Module, "load_state_dict", load_state_dict)
    patches.replace(copy, "deepcopy", deepcopy)


def _mark(module: Model) -> None:
    for part in module.modules():
        vars(part)["_dgr_filled"] = True


def is_filled(module: object, project: Project) -> bool:
    """From a checkpoint, from another module, or by a library of models."""
    if not isinstance(module, torch.nn.Module):
        return False
    kinds = {type(part) for part in module.modules()}
    is_library_s = any(not kind.__module__.startswith("torch.") and not project.symbol(kind) for kind in kinds)
    return is_library_s or "_dgr_filled" in vars(module)


def is_a_copy(module: object, others: list[Model]) -> bool:
    """It was filled from outside, or has several layers and a twin of the same make."""
    if not isinstance(module, torch.nn.Module):
        return False
    twins = (other for other in others if other is not module and type(other) is type(module))
    has_twin = any(_make(other) == _make(module) for other in twins)
    return has_twin and ("_dgr_filled" in vars(module) or next(module.children(), None) is not None)


def _make(module: Model) -> list[tuple[str, Any]]:
    return [(name, parameter.shape) for name, parameter in module.named_parameters()]
