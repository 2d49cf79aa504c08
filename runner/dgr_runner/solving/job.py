"""Shares one job's time among the definitions that hold the wanted lines."""

from __future__ import annotations

import importlib
import traceback
from types import ModuleType

from dgr_runner.loading.absent import root_cause, what_is_lacking
from dgr_runner.loading.importer import Importer
from dgr_runner.protocol import Job, Solved
from dgr_runner.solving.attempts import Attempts
from dgr_runner.solving.drafts import ENTRIES, SET_UP
from dgr_runner.solving.proposals import Proposals
from dgr_runner.solving.solver import Solver
from dgr_runner.solving.sources import runs_when_imported
from dgr_runner.solving.units import Unit, units_in
from dgr_runner.time_limit import TooLong, within

SECONDS_TO_IMPORT = 10
# Most definitions need far less than their share of the time, so each may take that of several.
SHARES = 3


def solve(job: Job, importer: Importer) -> Solved:
    project, wanted = importer.project, job["solving"]
    proposals = Proposals(project, wanted["lines"])
    files = {path: units_in(project, path, lines) for path, lines in wanted["lines"].items()}
    if "only" in wanted:
        files = {path: [unit for unit in units if unit.name in wanted["only"]] for path, units in files.items()}
    seconds, left = wanted["seconds"], sum(map(len, files.values()))
    for path, units in files.items():
        module = _load(path, importer)
        if isinstance(module, str):
            proposals.give_up(path, path, module)
            left -= len(units)
            continue
        solver = Solver(job, project, proposals, path, module)
        loose = {line for line in proposals.open_lines(path) if not any(unit.holds(line) for unit in units)}
        if loose and "only" not in wanted:
            solver.propose_import(path, loose)
        for unit in units:
            share = seconds / min(left, SHARES) / (1 if unit.lines else 2)
            left -= 1
            if seconds <= 0 or proposals.has_covered(unit) or _is_given_up(unit, proposals):
                continue
            attempts = Attempts(project, solver.writer, unit, share)
            try:
                solver.solve(unit, attempts)
            except Exception as error:  # the project's objects may raise at any question that we ask of them
                traceback.print_exc()
                proposals.give_up(path, unit.name, root_cause(error))
            seconds -= attempts.spent
    return proposals.solved


def _is_given_up(unit: Unit, proposals: Proposals) -> bool:
    """A model's constructor is tried with a call of the model."""
    owner = unit.owner.name if unit.owner and unit.node.name in SET_UP else ""
    return bool(owner) and any(proposals.has_given_up(f"{owner}.{name}") for name in ENTRIES[:2])


def _load(path: str, importer: Importer) -> ModuleType | str:
    """A string says why it cannot be had."""
    project = importer.project
    if runs_when_imported(project.syntax(path)):
        return "importing it would run its script"
    importer.add_search_path(path)
    try:
        with within(SECONDS_TO_IMPORT):
            module = importlib.import_module(project.module_name(path)[1])
    except (Exception, SystemExit, TooLong) as error:
        return what_is_lacking(error) or f"it cannot be imported ({type(error).__name__}: {error})"
    return module if project.relative(getattr(module, "__file__", None)) == path else "another module has its name"
