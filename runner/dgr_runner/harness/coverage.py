"""Which of the watched statements have not run, and why."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from dgr_runner.harness.scripts.hooks import Hooks
from dgr_runner.loading.rewrite import FUNCTIONS, own_lines, watched_statements
from dgr_runner.protocol import Site, Trace, Unreached
from dgr_runner.recording.reached import as_sites
from dgr_runner.recording.recorder import Recorder


class Coverage:
    def __init__(self, recorder: Recorder, hooks: Hooks) -> None:
        self._recorder = recorder
        self._project = recorder.project
        self.hooks = hooks
        self.reached = hooks.reached = recorder.reached
        self.watched = {
            path: watched_statements(self._project.syntax(path), frozenset(lines))
            for path, lines in recorder.job["watch"].items()
            if path.endswith((".py", ".ipynb"))
        }

    @contextmanager
    def uncounted(self) -> Iterator[None]:
        """For runs whose failures are no findings: a line that only those reach has yet to be checked."""
        reached, entered = set(self.hooks.reached), set(self.hooks.entered)
        try:
            yield
        finally:
            self.reached.reset(reached)
            self.hooks.entered = entered

    def unreached(self) -> list[Site]:
        places = {(path, statement.lineno) for path, statements in self.watched.items() for statement in statements}
        return as_sites(places - self.reached)

    def unreached_here(self) -> list[Site]:
        """Those in the files that this run has loaded."""
        return [site for site in self.unreached() if site["path"] in self._recorder.importer.loaded]

    def explained(self, traces: list[Trace]) -> list[Unreached]:
        raised = [site for trace in traces if "failure" in trace for site in trace["failure"]["frames"]]
        raised += [site for each in self.hooks.stumbles for site in self._project.frames(each.error.__traceback__)]
        starts = {path: self._function_starts(path) for path in self.watched}
        found: list[Unreached] = []
        for site in self.unreached():
            path, line = site["path"], site["line"]
            start = starts[path].get(line, 0)
            if not ((path, start) in self.hooks.entered if start else path in self._recorder.importer.loaded):
                found.append({"path": path, "line": line, "why": "not-called"})
            elif any(frame["path"] == path and start <= frame["line"] <= line for frame in raised):
                found.append({"path": path, "line": line, "why": "after-failure"})
            else:
                found.append({"path": path, "line": line, "why": "guard"})
        return found + self._carried_past()

    def _function_starts(self, path: str) -> dict[int, int]:
        """For each line, the first line of the innermost function around it."""
        spans = sorted((n.lineno, n.end_lineno or 0) for n in self._project.nodes(path) if isinstance(n, FUNCTIONS))
        return {line: first for first, last in spans for line in range(first, last + 1)}

    def _carried_past(self) -> list[Unreached]:
        """Those that were started and raised, with the script or the import going on regardless."""
        raised = {(site["path"], site["line"]) for site in self.hooks.carried_past}
        return [
            {"path": path, "line": statement.lineno, "why": "unjudged"}
            for path, statements in self.watched.items()
            for statement in (statements if raised else ())
            if any((path, line) in raised for line in own_lines(statement))
        ]
