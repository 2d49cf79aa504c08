"""Builds a model by calling its class or factory, finding the arguments that the build leaves open."""

from __future__ import annotations

import time
from typing import Any, Callable

from dgr_runner.errors.common import COMMON
from dgr_runner.errors.table import Sign
from dgr_runner.framework import Adapter
from dgr_runner.harness.building.arguments import ArgumentSource
from dgr_runner.harness.building.overrides import WEIGHT_FLAGS, turned_off
from dgr_runner.harness.building.refining import refine_arguments
from dgr_runner.harness.searching.search import Choice, search, search_seconds
from dgr_runner.harness.searching.suspects import Suspects
from dgr_runner.loading.absent import Unavailable, refuse_absent
from dgr_runner.protocol import Build, Value
from dgr_runner.reading.signatures import gathers, parameters_of, required
from dgr_runner.recipes.values import realise_all, with_fields_read
from dgr_runner.recording.outcome import NO_MODEL, Outcome
from dgr_runner.recording.recorder import Recorder

MOST_ATTEMPTS = 80
MOST_MODELS_CALLED = 8  # each takes a search for inputs
WEIGHT_NAMES = ("weights", "weights_backbone")


def construct(
    build: Build, recorder: Recorder, adapter: Adapter, try_out: Callable[[list[Any]], Outcome | None]
) -> tuple[Build, Outcome]:
    """`try_out` calls the models: whether made-up arguments fit together often shows only then."""
    try:
        target = getattr(recorder.importer.load(build["path"]), build["name"])
        refuse_absent(target, within=False)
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
    project, missing = recorder.project, {p.name for p in required(target)} - set(given)
    source = ArgumentSource(project, recorder.job["related"], build["framework"])

    def find_candidates() -> dict[str, list[Value]]:
        found = source.candidates(target) if missing or not is_known else {}
        return {
            **{name: values for name, values in found.items() if name in missing or not is_known},
            **{name: [{"value": None}] for name in WEIGHT_NAMES if name in accepted},
            **{name: [{"value": turned_off(accepted[name].default)}] for name in WEIGHT_FLAGS if name in accepted},
            **{name: [value] for name, value in given.items()},
        }

    candidates = find_candidates()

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
            return Outcome(None, recorder.steps, recorder.progress, phase="build").failed_with(error)
        # A plain class, such as an agent, may keep the models that it builds.
        held = [] if adapter.is_model(result) else list(getattr(result, "__dict__", {}).values())
        parts = result if isinstance(result, (tuple, list)) else [result, *held]
        recorder.models[:] = [part for part in parts if adapter.is_model(part)]
        return Outcome(recorder.models[0], recorder.steps) if recorder.models else Outcome(skipped=NO_MODEL)

    last: list[tuple[Choice, Outcome]] = []
    calls_left = MOST_MODELS_CALLED

    def attempt(choice: Choice) -> Outcome:
        nonlocal calls_left
        built = build_with(choice)
        last[:] = [(choice, built)]
        called = try_out(recorder.models) if built.passed else None
        if called:
            calls_left -= 1
            called.progress += 1_000_000  # further than any construction that failed
        return called or built

    def refine(choice: Choice, outcome: Outcome) -> list[Choice]:
        if not source.thorough:
            source.thorough = True
            candidates.update(find_candidates())
        refinements = (
            [] if is_known and not missing else refine_arguments(choice, outcome, suspects.of(outcome.error), made)
        )
        return [{**refined, **given} for refined in refinements]

    deadline = time.process_time() + search_seconds(recorder.job["limits"])

    def may_go_on() -> bool:
        return calls_left > 0 and time.process_time() < deadline

    choice, _ = search(candidates, attempt, refine, suspects, MOST_ATTEMPTS, may_go_on)
    if last[0][0] != choice:
        attempt(choice)
    built = last[0][1]
    is_open = gathers(target) or any(parameter.default is None for parameter in accepted.values())
    lacks = any(COMMON.shows(built.error, sign) for sign in (Sign.GOT_NONE, Sign.MISSING_ARGUMENTS))
    built.wanted_more = is_open and (isinstance(built.error, LookupError) or lacks)
    return {**build, "args": {name: with_fields_read(it, made.get(name)) for name, it in choice.items()}}, built
