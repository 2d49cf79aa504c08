"""Repeatable: in eval mode, a second call gives what the first gave."""

from __future__ import annotations

from dgr_runner.laws.arrays import are_equal, is_float
from dgr_runner.laws.comparing import SURELY_ROUNDING, both_runs, is_spoilt, main_output
from dgr_runner.laws.log import general
from dgr_runner.laws.trial import Trial


def check(trial: Trial) -> None:
    """Sampling draws the same numbers in each run, so what is left is state that goes on learning."""
    log = trial.log
    buffers = {name: buffer for name, buffer in trial.subject.buffers().items() if is_float(buffer.value)}
    before = {name: trial.arrays.copy(buffer.value) for name, buffer in buffers.items()}
    plain = trial.predictions(steps=trial.plain_steps)
    trial.plain = [] if any(map(is_spoilt, plain)) else plain
    if plain and not trial.plain:
        log.unchecked("the other laws", "the outputs in eval mode are not finite")
    after = trial.subject.buffers() if before else {}
    moved = [name for name, old in before.items() if name in after and not are_equal(old, after[name].value)]
    for name in sorted(before.keys() - moved):
        log.sound(f"eval mode leaves {general(name)} alone")
    first, second = main_output(trial.plain), main_output(trial.predictions()) if moved else None
    if first is None or second is None or first.shape != second.shape or trial.gap(first, second) <= SURELY_ROUNDING:
        return
    buffer = buffers[moved[0]]
    users = [step for step in trial.plain_steps if any(operand is buffer.value for operand in step.operands)]
    log.report(
        "not-repeatable",
        f"{trial.name} {general(moved[0])}",
        f"`{trial.name}` updates `{moved[0]}` in eval mode, so the same call gives another result each time",
        [site for step in users for site in (step.site, step.built)]
        or trial.source.uses(buffer.owner, moved[0].rpartition(".")[2]),
        f"eval mode leaves {general(moved[0])} alone",
        alone=False,
        hint={"kind": "law"},
        runs=both_runs(trial.arrays, ["first call", "second call"], first, second),
        varied={"kind": "twice"},
    )
