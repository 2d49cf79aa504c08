"""Builds a model by calling its class or factory, finding the arguments that the build leaves open."""

from __future__ import annotations

from typing import Any, Callable

from dgr_runner.adapters.base import Adapter
from dgr_runner.harness.arguments import ArgumentSource
from dgr_runner.harness.refine import refine_arguments
from dgr_runner.harness.search import Choice, search
from dgr_runner.harness.signatures import gathers, parameters_of, required
from dgr_runner.harness.suspects import Suspects
from dgr_runner.harness.values import realise_all
from dgr_runner.loading.absent import Absent, Unavailable, cause_of
from dgr_runner.protocol import Build
from dgr_runner.recording.outcome import Outcome
from dgr_runner.recording.recorder import Recorder

MOST_ATTEMPTS = 80
NO_WEIGHTS = {"pretrained": False, "pretrained_backbone": False, "weights": None, "weights_backbone": None}


def construct(
    build: Build, recorder: Recorder, adapter: Adapter, try_out: Callable[[list[Any]], Outcome | None]
) -> tuple[Build, Outcome]:
    """`try_out` calls the models: whether made-up arguments fit together often shows only then."""
    try:
        target = getattr(recorder.importer.load(build["path"]), build["name"])
        if isinstance(target, Absent):
            raise Unavailable(cause_of(target))
        if cause := getattr(target, "_dgr_absent", None):
            raise Unavailable(cause)
    except (Exception, SystemExit) as error:
        return build, Outcome(phase="load").failed_with(error)

    accepted = parameters_of(target)
    given = dict(build.get("args", {}))
    if not build.get("stated") and not gathers(target):
        given = {name: value for name, value in given.items() if name in accepted}
    # Arguments that are known are not searched again: other ones that happen to work would hide a fault.
    is_known = "args" in build
    project, missing = recorder.importer.project, {p.name for p in required(target)} - set(given)
    source = ArgumentSource(project, recorder.job["related"], build["framework"])
    candidates = source.candidates(target) if missing or not is_known else {}
    candidates = {name: values for name, values in candidates.items() if name in missing or not is_known}
    candidates.update({name: [{"value": value}] for name, value in NO_WEIGHTS.items() if name in accepted})
    candidates.update({name: [value] for name, value in given.items()})

    suspects = Suspects(project)
    made: dict[str, Any] = {}  # the arguments of the latest attempt

    def build_with(choice: Choice) -> Outcome:
        recorder.models.clear()
        recorder.take_steps()
        adapter.seed()
        try:
            made.clear()
            made.update(realise_all(choice, adapter))
            result = target(**made)
        except (Exception, SystemExit) as error:
            return Outcome(progress=recorder.progress, phase="build").failed_with(error)
        parts = result if isinstance(result, (tuple, list)) else [result]
        recorder.models[:] = [part for part in parts if adapter.is_model(part)]
        return Outcome(recorder.models[0]) if recorder.models else Outcome(skipped="it builds no model")

    last: list[tuple[Choice, Outcome]] = []

    def attempt(choice: Choice) -> Outcome:
        built = build_with(choice)
        last[:] = [(choice, built)]
        called = try_out(recorder.models) if built.passed else None
        if called:
            called.progress += 1_000_000  # further than any construction that failed
        return called or built

    def refine(choice: Choice, outcome: Outcome) -> list[Choice]:
        refinements = (
            [] if is_known and not missing else refine_arguments(choice, outcome, suspects.of(outcome.error), made)
        )
        return [{**refined, **given} for refined in refinements]

    choice, _ = search(candidates, attempt, refine, suspects, MOST_ATTEMPTS, recorder.job["limits"]["seconds"] / 10)
    if last[0][0] != choice:
        attempt(choice)
    return {**build, "args": choice}, last[0][1]
