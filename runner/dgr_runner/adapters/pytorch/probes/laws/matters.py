"""Matters: an input, the order of a sequence, a training step and each trainable weight have an effect."""

from __future__ import annotations

import zlib
from typing import Any

import torch

from dgr_runner.adapters.pytorch.probes.behaviour.prints import has_values
from dgr_runner.adapters.pytorch.probes.behaviour.shared_weights import noise
from dgr_runner.adapters.pytorch.probes.laws.comparing import Lines, gap, main_output, tolerating
from dgr_runner.adapters.pytorch.probes.trial import Trial, general, parts_of, site_of
from dgr_runner.adapters.pytorch.probes.watching import listed
from dgr_runner.adapters.pytorch.tensors import shape_of
from dgr_runner.opaque import Tensor
from dgr_runner.protocol import Site

CLEARLY = 1e-3  # the least effect that base must show
ROUNDING = 2e-6
MOST_INPUTS = 3
MOST_STEPS = 4
SHORTEST = 3


def check(trial: Trial) -> None:
    _check_buffers(trial)
    plain = main_output(trial.plain)
    if plain is not None and plain.dim():
        _check_order(trial, plain)
        _check_inputs(trial)


def _lines(trial: Trial) -> list[Site | None]:
    lines = Lines(trial.log)
    trial.run(False, [lines])
    return lines.without()


def _check_buffers(trial: Trial) -> None:
    """A buffer that a training step moved, such as a moving average, is still moved by it."""
    if not trial.trained_buffers:
        return
    trial.model.train()
    for name, before in trial.model.named_buffers():
        after, owner = trial.trained_buffers.get(name), trial.model.get_submodule(name.rpartition(".")[0])
        if after is None or not before.is_floating_point() or type(owner).__module__.startswith("torch."):
            continue
        fact = f"a training step moves {general(name)}"
        if not torch.equal(before, after):
            trial.log.sound(fact)
        elif owner.training:
            trial.log.report(
                "no-effect",
                f"{trial.name} {general(name)}",
                f"a training step does not update the buffer `{name}` of `{trial.name}`",
                trial.log.source.uses(owner, name.rpartition(".")[2]),
                fact,
                alone=False,
                hint={"kind": "law"},
            )


def _check_order(trial: Trial, plain: Tensor) -> None:
    """Only among models with the same weights and inputs: one that gave up its positions means to be blind."""
    data = next(iter(trial.data()), None)
    given = trial.named_inputs()
    if data is None or data.dim() != 2 + data.is_floating_point() or len(trial.data()) > 1:
        return
    held = sorted(
        f"{name} {shape_of(t)}" for name, t in [*trial.model.named_parameters(), *trial.model.named_buffers()]
    )
    make = zlib.crc32(repr((held, sorted(given))).encode())
    for axis in (1, 0) if data.dim() == 3 else (1,):
        if data.shape[axis] < SHORTEST:
            continue
        trial.start.restore()
        lines = Lines(trial.log)
        other = main_output(trial.predictions([lines], trial.replaced(data, data.roll(1, axis))))
        if other is None or other.shape != plain.shape:
            continue
        follows = plain.dim() > axis and plain.shape[axis] == data.shape[axis]
        effect = min(gap(plain, other), gap(plain.roll(1, axis), other) if follows else 1)
        fact = f"the order along axis {axis} matters to {make}"
        if effect > CLEARLY:
            trial.log.sound(fact)
            break  # the other axis is the batch's
        if effect < ROUNDING:
            trial.log.report(
                "no-effect",
                f"{trial.name} order {axis}",
                f"`{trial.name}` does not tell positions apart: reordering its input along axis {axis} "
                + ("only reorders its output" if follows else "leaves its output as it was"),
                lines.without(),
                fact,
                varied={"kind": "order", "axis": axis, "follows": bool(follows)},
                alone=False,
                hint={"kind": "law"},
            )


def _check_inputs(trial: Trial) -> None:
    given = trial.named_inputs()
    tensors = {name: value for name, value in given.items() if has_values(value) and value.dim() and len(value) > 1}
    for name, value in list(tensors.items())[:MOST_INPUTS] if len(tensors) > 1 else ():
        if torch.equal(value, value.roll(1, 0)):
            continue
        with tolerating():
            trial.start.restore()
            others = trial.predictions(inputs=((), {**given, name: value.roll(1, 0)}))
            effect = max(gap(a, b) if a.shape == b.shape else 1 for a, b in zip(trial.plain, others))
            fact = f"{name} matters to {len(others)} outputs"
            if effect > CLEARLY:
                trial.log.sound(fact)
            elif effect == 0:
                trial.log.report(
                    "no-effect",
                    f"{trial.name} {name}",
                    f"`{trial.name}` takes `{name}`, and its outputs do not depend on it",
                    [*trial.log.source.uses(trial.model, name), *_lines(trial)],
                    fact,
                    alone=False,
                    hint={"kind": "law"},
                )


def check_start(trial: Trial) -> None:
    """Weights that start at zero and keep each other's gradients at zero, as both factors of a product do."""
    weights = {name: p for name, p in trial.model.named_parameters() if p.requires_grad and has_values(p)}
    zeros = {name: p for name, p in weights.items() if p.is_floating_point() and p.numel() and not bool(p.any())}
    if not any(p.dim() > 1 and p.grad is not None and has_values(p.grad) and not p.grad.any() for p in zeros.values()):
        return
    saved = [(weight, weight.data) for weight in zeros.values()]
    try:
        stuck = _stuck(trial, zeros)
    finally:
        for weight, data in saved:
            weight.data = data
    sites = [site_of(parts_of(trial.model, name)[-1], trial.log.source) for name in stuck]
    # Memory that was only reserved is often zero, and is meant to be filled by someone else.
    is_reserved = any(trial.log.source.calls(site) & {"empty", "Tensor", "FloatTensor"} for site in sites)
    if len(stuck) > 1 and any(zeros[name].dim() > 1 for name in stuck) and not is_reserved:
        trial.log.report(
            "parameter-stuck",
            f"{trial.name} {general(stuck[0])}",
            f"{listed(stuck)} of `{trial.name}` start at zero and keep each other's gradients at zero, "
            "so training never moves them",
            sites,
            hint={"kind": "law"},
            runs=["as they start: their gradients are 0", "with other values in them: their gradients are not"],
            excuse="the project fills the model's weights later" if trial.log.source.mention(r"\.to_empty\(") else None,
        )


def _stuck(trial: Trial, zeros: dict[str, Any]) -> list[str]:
    """Each weight that gets a gradient is moved, as a step would, until no other follows."""

    def moving(names: list[str]) -> list[str]:
        live = [output for output in trial.run(True) if output.requires_grad and not output.is_complex()]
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
