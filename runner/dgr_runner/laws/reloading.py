"""Round trip: a fresh model that loads a trained one's checkpoint goes on as that one does."""

from __future__ import annotations

import dis
import inspect

from dgr_runner.laws.arrays import dtype_of, is_array, is_float
from dgr_runner.laws.comparing import SURELY_ROUNDING, both_runs, main_output
from dgr_runner.laws.log import general
from dgr_runner.laws.trial import Trial
from dgr_runner.opaque import Tensor


def check(trial: Trial) -> None:
    """A cache or a counter may well be lost, so only what base kept in its checkpoints is held to this."""
    subject, log = trial.subject, trial.log
    for name, buffer in subject.buffers().items():
        if buffer.owner is not None and buffer.is_saved:
            log.sound(_fact(name))
    before = _unsaved(trial) if trial.follows_base else {}
    load_untrained = subject.checkpoint() if before else None
    if not load_untrained:
        return
    try:
        trial.call(subject.inputs, training=True)
        moved = [name for name, value in _unsaved(trial).items() if before.get(name, value) != value]
        runs = _go_on(trial) if moved else None
    finally:
        trial.restore()
        load_untrained()
    if not runs or trial.gap(*runs) <= SURELY_ROUNDING:
        return
    for name in moved:
        path, _, attribute = name.rpartition(".")
        owner = subject.parts()[path]
        log.report(
            "state-not-saved",
            f"{trial.name} {general(name)}",
            f"`{attribute}` of `{type(owner).__name__}` has left {subject.checkpoint_name}, "
            "so a reloaded model goes on differently",
            [log.source.assignment(owner, attribute), log.source.mention(rf"register_buffer\(.{attribute}\b")],
            _fact(name),
            alone=False,
            hint={"kind": "law"},
            runs=both_runs(trial.arrays, ["kept in memory", "saved and loaded"], *runs),
        )


def _go_on(trial: Trial) -> tuple[Tensor, Tensor] | None:
    """The next batch's output, from the trained model and from a reloaded one."""
    arrays, load = trial.arrays, trial.subject.checkpoint()
    assert load
    following = arrays.map(trial.subject.inputs, lambda array: 2 * array + 1 if is_float(array) else array)
    kept = main_output(arrays.within(trial.call(following, training=True)))
    trial.restore()
    load()
    loaded = main_output(arrays.within(trial.call(following, training=True)))
    return (kept, loaded) if kept is not None and loaded is not None and kept.shape == loaded.shape else None


def _fact(name: str) -> str:
    return f"checkpoints hold {general(name)}"


def _sets_attributes(part: object) -> bool:
    methods = [each for name, each in vars(type(part)).items() if inspect.isfunction(each) and name != "__init__"]
    return any(step.opname == "STORE_ATTR" for method in methods for step in dis.get_instructions(method))


def _unsaved(trial: Trial) -> dict[str, float]:
    """Numbers and arrays outside the checkpoint, each as one number that shows whether it moved."""
    subject = trial.subject
    held = {
        name: each.value for name, each in subject.buffers().items() if each.owner is not None and not each.is_saved
    }
    for path, part in subject.parts().items():
        if _sets_attributes(part):
            held.update({f"{path}.{name}".lstrip("."): value for name, value in subject.settings(part).items()})
    return {
        name: float(value if isinstance(value, (int, float)) else trial.arrays.finite(value).sum())
        for name, value in held.items()
        if isinstance(value, (int, float)) or (is_array(trial.arrays, value) and "complex" not in dtype_of(value))
    }
