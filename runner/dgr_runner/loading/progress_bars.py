"""Stands in for tqdm, which is often missing and otherwise starts a thread."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from dgr_runner.loading.absent import StandIn


class _Bar:
    def __init__(self, iterable: Any = (), *_: object, **__: object) -> None:
        self._iterable = iterable

    def __iter__(self) -> Iterator[Any]:
        yield from self._iterable

    def __len__(self) -> int:
        return len(self._iterable)

    def __enter__(self) -> _Bar:
        return self

    def __exit__(self, *_: object) -> None:
        return None

    def __getattr__(self, name: str) -> Any:
        return lambda *_, **__: None

    write = staticmethod(print)


class ProgressBarStandIn(StandIn):
    tqdm = _Bar

    def trange(self, *bounds: int, **_: object) -> _Bar:
        return _Bar(range(*bounds))

    def __getattr__(self, submodule: str) -> ProgressBarStandIn:
        return self
