"""Draws changes. Each has a random stream of its own, so one can be drawn again without the others."""

from __future__ import annotations

import difflib
import random
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from bench.mutating.faults import FAULTS
from bench.mutating.harmless import HARMLESS
from bench.mutating.oracle import Oracle, Outcome
from bench.mutating.source import Edit, Source, apply
from bench.mutating.subjects import Repository, Subject

MOST_TRIES = 12


@dataclass
class Change:
    name: str
    subject: Subject
    repository: Repository
    base: bytes
    harmless: list[Edit]
    fault: Edit | None
    sound: Outcome  # with the harmless edits alone
    failure: str = ""

    @property
    def path(self) -> str:
        return self.repository.path_of(self.subject)

    @property
    def head(self) -> bytes:
        return apply(self.base, [*self.harmless, *([self.fault] if self.fault else [])])

    def diff(self) -> str:
        before, after = (data.decode().splitlines(keepends=True) for data in (self.base, self.head))
        return "".join(difflib.unified_diff(before, after, f"a/{self.path}", f"b/{self.path}", n=1))


def _shuffled(
    makers: Sequence[Callable[[Source], Iterable[Edit]]], source: Source, stream: random.Random
) -> Iterator[Edit]:
    """Kinds are equally likely, however many places each has."""
    kinds = [edits for make in makers if (edits := list(make(source)))]
    for _ in range(MOST_TRIES if kinds else 0):
        yield stream.choice(stream.choice(kinds))


class Drawer:
    def __init__(self, subjects: list[Subject], repositories: dict[str, Repository], oracle: Oracle, seed: int) -> None:
        self._subjects = [subject for subject in subjects for _ in range(subject.weight)]
        self._repositories = repositories
        self._oracle = oracle
        self._seed = seed

    def draw(self, name: str) -> Change:
        """`m7` is the seventh mutant, and `h7` the seventh harmless change."""
        order = random.Random(f"{self._seed} {name[0]}").sample(self._subjects, len(self._subjects))
        stream = random.Random(f"{self._seed} {name}")
        first = (int(name[1:]) - 1) % len(order)
        for subject in [order[first], *stream.sample(order, len(order))]:
            if change := self._draw_in(subject, name, stream):
                return change
        raise SystemExit(f"no edit was found for {name}")

    def _draw_in(self, subject: Subject, name: str, stream: random.Random) -> Change | None:
        repository = self._repositories[subject.project]
        file = repository.root / repository.path_of(subject)
        data = file.read_bytes()

        def outcome_with(edits: list[Edit]) -> Outcome:
            file.write_bytes(apply(data, edits))
            try:
                return self._oracle.outcome(repository, subject)
            finally:
                file.write_bytes(data)

        base = outcome_with([])
        if base.error:
            raise SystemExit(f"{subject.project}/{subject.path} fails before any edit: {base.error}")
        source = Source(data, base.lines)
        change = Change(name, subject, repository, data, [], None, base)
        if name[0] == "m":
            for fault in _shuffled(FAULTS, source, stream):
                if error := outcome_with([fault]).error:
                    change.fault, change.failure = fault, error
                    break
            else:
                return None

        wanted = stream.randint(1, 3) if change.fault else stream.randint(2, 4)
        taken = change.fault.lines if change.fault else set()
        for edit in _shuffled(HARMLESS, source, stream):
            if len(change.harmless) == wanted or edit.lines & taken:
                continue
            sound = outcome_with([*change.harmless, edit])
            if sound.works_like(base):
                change.harmless.append(edit)
                change.sound = sound
                taken |= edit.lines
        if change.fault:
            # A harmless edit may happen to make room for the fault.
            change.failure = outcome_with([*change.harmless, change.fault]).error
        return change if change.failure or (change.harmless and not change.fault) else None
