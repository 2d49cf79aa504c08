"""How an attempt ended."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from dgr_runner.errors.common import COMMON
from dgr_runner.errors.machine import decline_if_machine_failed
from dgr_runner.errors.table import Sign
from dgr_runner.loading.absent import root_cause, what_is_lacking
from dgr_runner.loading.project import Project
from dgr_runner.opaque import Inputs, Model
from dgr_runner.protocol import Behaviour, Phase, Skip, Step, TraceStumble
from dgr_runner.provenance.checks import led_to
from dgr_runner.provenance.sizes import Disagreement, recent_checks
from dgr_runner.recording.recorder import Entries, blame


@dataclass
class Outcome:
    model: Model = None
    steps: list[Step] = field(default_factory=list)
    progress: int = 0
    inputs: Inputs | None = None
    outputs: object = None
    error: BaseException | None = None
    phase: Phase = "forward"  # for an error that does not know its own
    skipped: Skip | None = None
    wanted_more: bool = False  # it may have failed for lack of an argument that its signature calls optional
    classes: set[type] = field(default_factory=set)  # those that were called without failing
    entries: Entries = field(default_factory=dict)
    trains: bool = False  # of a script, as are the next two
    stumble: TraceStumble | None = None
    training: Behaviour | None = None

    @property
    def passed(self) -> bool:
        return self.error is None and self.skipped is None

    @property
    def disagreement(self) -> Disagreement | None:
        return blame(self.error).disagreement if self.error else None

    def failed_with(self, error: BaseException) -> Outcome:
        note_failed_check(error)
        self.error = root_cause(error)
        decline_if_machine_failed(self.error)
        self.skipped = lacking(what_is_lacking(self.error), self.error)
        return self


NO_MODEL: Skip = {"kind": "no-model", "reason": "it builds no model"}


def lacking(reason: str | None, error: BaseException | None = None) -> Skip | None:
    if not reason:
        return None
    skip: Skip = {"kind": "lacking", "reason": reason}
    if isinstance(error, ModuleNotFoundError) and error.name and "." not in error.name:
        skip["missing"] = error.name
    return skip


def failed_step(outcome: Outcome) -> Step:
    return (blame(outcome.error).step if outcome.error else None) or {"op": ""}


def lacks_transpose(outcome: Outcome) -> bool:
    """A layer gets its width on the wrong axis, straight from the layer that made it."""
    step, sizes = failed_step(outcome), outcome.disagreement
    operand = next(iter(step.get("inputs", [])), [])
    before = [earlier["op"] for earlier in outcome.steps if earlier.get("parameters")]
    if not sizes or len(operand) != 3 or not before or any(o.kind == "guess" for o in sizes.expected.ancestry()):
        return False
    if step["op"] in ("conv1d", "batch_norm"):
        return before[-1] in ("embedding", "lstm", "gru") and operand[2] == sizes.expected.value != operand[1]
    return before[-1] in ("conv1d", "batch_norm") and operand[1] == sizes.expected.value != operand[2]


def note_failed_check(error: BaseException) -> None:
    """An error raised by a check in Python is about the sizes that the check just compared."""
    found = blame(error)
    if found.disagreement is None:
        quoted = set(map(int, re.findall(r"\d+", str(error))))
        checks = list(reversed(recent_checks))
        named = (check for check, _ in checks if {check.expected.value, check.actual.value} <= quoted)
        is_check = (
            found.step is None
            and isinstance(error, (AssertionError, ValueError))
            and not COMMON.shows(error, Sign.UNPACKING)
        )
        deciding = (check for check, stack in checks[:1] if is_check and led_to(stack, error))
        found.disagreement = next(named, None) or next(deciding, None)
    recent_checks.clear()


def class_of(model: Model) -> type:
    """A model that a function put together from the framework's classes goes by that function."""
    cls: type = getattr(model, "__dict__", {}).get("_dgr_class", type(model))
    return cls


def is_about_shapes(error: BaseException, project: Project) -> bool:
    """Whether the error would have been raised whatever the values in the tensors."""
    lines = [project.source(at["path"]).split("\n")[at["line"] - 1] for at in project.frames(error.__traceback__)[-1:]]
    asserts_shape = isinstance(error, AssertionError) and any(".shape" in line for line in lines)
    return blame(error).step is not None or bool(COMMON.shows(error, Sign.UNPACKING)) or asserts_shape
