"""Round trip: a fresh model that loads a trained one's `state_dict` goes on as that one does."""

from __future__ import annotations

import dis
import inspect
from typing import Any

import torch

from dgr_runner.adapters.pytorch.probes.laws.comparing import SURELY_ROUNDING, both_runs, gap, main_output
from dgr_runner.adapters.pytorch.probes.trial import Trial, general
from dgr_runner.adapters.pytorch.tensors import map_tensors
from dgr_runner.opaque import Model, Tensor


def check(trial: Trial) -> None:
    """A cache or a counter may well be lost, so only what base kept in its checkpoints is held to this."""
    model, log = trial.model, trial.log
    owners = {name: part for name, part in model.named_modules() if not type(part).__module__.startswith("torch.")}
    for path, part in owners.items():
        for name in part._buffers.keys() - part._non_persistent_buffers_set:
            log.sound(_fact(path, name))
    owners = {path: part for path, part in owners.items() if _keeps_state(part)}
    before = _unsaved(owners)
    if not before or not trial.follows_base:
        return
    weights = _copy_of(model)
    try:
        trial.run(True)
        moved = [key for key, value in _unsaved(owners).items() if key in before and before[key] != value]
        runs = _go_on(trial) if moved else None
    finally:
        trial.start.restore()
        model.load_state_dict(weights)
    for path, name in moved if runs and gap(*runs) > SURELY_ROUNDING else ():
        assert runs
        log.report(
            "state-not-saved",
            f"{trial.name} {general(f'{path}.{name}')}",
            f"`{name}` of `{type(owners[path]).__name__}` has left the `state_dict`, "
            "so a reloaded model goes on differently",
            [log.source.assignment(owners[path], name), log.source.mention(rf"register_buffer\(.{name}\b")],
            _fact(path, name),
            alone=False,
            hint={"kind": "law"},
            runs=both_runs(["kept in memory", "saved and loaded"], *runs),
        )


def _go_on(trial: Trial) -> tuple[Tensor, Tensor] | None:
    """The next batch's output, from the trained model and from a reloaded one."""
    saved = _copy_of(trial.model)
    following = map_tensors(trial.inputs, lambda tensor: 2 * tensor + 1 if tensor.is_floating_point() else tensor)
    kept = main_output(trial.run(True, inputs=following))
    trial.start.restore()
    trial.model.load_state_dict(saved)
    loaded = main_output(trial.run(True, inputs=following))
    return (kept, loaded) if kept is not None and loaded is not None and kept.shape == loaded.shape else None


def _fact(path: str, name: str) -> str:
    return f"checkpoints hold {general(f'{path}.{name}')}"


def _copy_of(model: Model) -> dict[str, Any]:
    return {name: value.clone() if torch.is_tensor(value) else value for name, value in model.state_dict().items()}


def _keeps_state(part: Model) -> bool:
    methods = [each for name, each in vars(type(part)).items() if inspect.isfunction(each) and name != "__init__"]
    stores = any(step.opname == "STORE_ATTR" for method in methods for step in dis.get_instructions(method))
    return stores or bool(part._non_persistent_buffers_set)


def _unsaved(owners: dict[str, Model]) -> dict[tuple[str, str], float]:
    """Numbers and tensors outside the `state_dict`, each as one number that shows whether it moved."""
    return {
        (path, name): float(value.detach().real.nan_to_num().sum() if torch.is_tensor(value) else value)
        for path, part in owners.items()
        for name, value in [*vars(part).items(), *((n, part._buffers.get(n)) for n in part._non_persistent_buffers_set)]
        if name != "training" and (isinstance(value, (int, float)) or torch.is_tensor(value))
    }
