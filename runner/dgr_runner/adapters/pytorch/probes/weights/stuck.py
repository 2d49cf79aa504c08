"""Trainable weights that start at zero and can never leave it."""

from __future__ import annotations

from typing import Any

import torch

from dgr_runner.adapters.pytorch.probes.behaviour.shared_weights import noise
from dgr_runner.adapters.pytorch.probes.subject import ModuleSubject
from dgr_runner.adapters.pytorch.probes.weights.parts import parts_of, site_of
from dgr_runner.adapters.pytorch.tensors import has_values
from dgr_runner.laws.log import general, listed

MOST_STEPS = 4


def check_start(subject: ModuleSubject) -> None:
    """Weights that start at zero and keep each other's gradients at zero, as both factors of a product do."""
    weights = {name: p for name, p in subject.model.named_parameters() if p.requires_grad and has_values(p)}
    zeros = {name: p for name, p in weights.items() if p.is_floating_point() and p.numel() and not bool(p.any())}
    if not any(p.dim() > 1 and p.grad is not None and has_values(p.grad) and not p.grad.any() for p in zeros.values()):
        return
    saved = [(weight, weight.data) for weight in zeros.values()]
    try:
        stuck = _stuck(subject, zeros)
    finally:
        for weight, data in saved:
            weight.data = data
    sites = [site_of(parts_of(subject.model, name)[-1], subject.log.source) for name in stuck]
    # Memory that was only reserved is often zero, and is meant to be filled by someone else.
    is_reserved = any(subject.log.source.calls(site) & {"empty", "Tensor", "FloatTensor"} for site in sites)
    if len(stuck) > 1 and any(zeros[name].dim() > 1 for name in stuck) and not is_reserved:
        subject.log.report(
            "parameter-stuck",
            f"{subject.name} {general(stuck[0])}",
            f"{listed(stuck)} of `{subject.name}` start at zero and keep each other's gradients at zero, "
            "so training never moves them",
            sites,
            hint={"kind": "law"},
            runs=["as they start: their gradients are 0", "with other values in them: their gradients are not"],
            excuse="the project fills the model's weights later"
            if subject.log.source.mention(r"\.to_empty\(")
            else None,
        )


def _stuck(subject: ModuleSubject, zeros: dict[str, Any]) -> list[str]:
    """Each weight that gets a gradient is moved, as a step would, until no other follows."""

    def moving(names: list[str]) -> list[str]:
        live = [output for output in subject.run(True) if output.requires_grad and not output.is_complex()]
        directions = [noise("output", output.shape).to(output) for output in live]
        gradients = torch.autograd.grad(live, [zeros[name] for name in names], directions, allow_unused=True)
        return [name for name, gradient in zip(names, gradients) if gradient is not None and bool(gradient.any())]

    def move(names: list[str]) -> None:
        for name in names:
            zeros[name].data = 0.1 * noise(name, zeros[name].shape).to(zeros[name])

    left = list(zeros)
    for _ in range(MOST_STEPS):
        moved = moving(left)
        if not moved:
            move(left)
            return moving(left)
        move(moved)
        left = [name for name in left if name not in moved]
        if not left:
            break
    return []
