"""Runs one of the project's tests where pytest is not installed, or cannot collect it."""

from __future__ import annotations

import importlib
import inspect
import itertools
import pathlib
import tempfile
from types import ModuleType, SimpleNamespace
from typing import Any, Callable

from dgr_runner.harness.scripts.hooks import Finished
from dgr_runner.loading.absent import Absent, StandIn
from dgr_runner.opaque import Tree
from dgr_runner.reading.signatures import required
from dgr_runner.sandbox.guards import Refused

MOST_CASES = 6


class PytestStandIn(StandIn):
    """Also for jobs that run no test, where a file that imports pytest need not wait for it."""

    def __getattr__(self, name: str) -> Any:
        return self if name == "mark" else Absent(Refused(f"it needs `pytest.{name}`"))

    def fixture(self, function: object = None, params: Tree = None, **_: object) -> Any:
        def declare(fixture: Any) -> Any:
            fixture._dgr_params = list(params or [None])
            return fixture

        return declare(function) if function else declare

    def parametrize(self, names: Any, rows: Any, **_: object) -> Callable[[Any], Any]:
        keys = [name.strip() for name in names.split(",")] if isinstance(names, str) else list(names)

        def declare(test: Any) -> Any:
            cases = [dict(zip(keys, row if len(keys) > 1 else [row])) for row in rows]
            test._dgr_cases = [*getattr(test, "_dgr_cases", []), cases]
            return test

        return declare

    def param(self, *values: object, **_: object) -> Any:
        return values if len(values) > 1 else values[0]

    def importorskip(self, name: str, *_: object, **__: object) -> ModuleType:
        return importlib.import_module(name)

    def skip(self, *_: object, **__: object) -> Any:
        raise Finished


def run_test(module: ModuleType, name: str, conftests: list[ModuleType]) -> None:
    owner, _, method = name.rpartition(".")
    holder = getattr(module, owner)() if owner else module
    for prepare in ("setUpClass", "setup_class", "setUp", "setup_method") if owner else ():
        if hasattr(holder, prepare):
            getattr(holder, prepare)(*[None for _ in required(getattr(holder, prepare))])
    test = getattr(holder, method)
    for parts in itertools.islice(itertools.product(*getattr(test, "_dgr_cases", [])), MOST_CASES):
        _call(test, {key: value for part in parts for key, value in part.items()}, [holder, module, *conftests])


def _call(function: Any, known: dict[str, Any], scopes: list[Any]) -> Any:
    for parameter in required(function):
        if parameter.name not in known:
            known[parameter.name] = _fixture(parameter.name, known, scopes)
    result = function(**{parameter.name: known[parameter.name] for parameter in required(function)})
    return next(result) if inspect.isgenerator(result) else result


def _fixture(name: str, known: dict[str, Any], scopes: list[Any]) -> Any:
    if name in ("tmp_path", "tmpdir"):
        return pathlib.Path(tempfile.mkdtemp())
    for scope in scopes:
        fixture: Any = getattr(scope, name, None)
        if hasattr(fixture, "_dgr_params") and not isinstance(fixture, Absent):
            known["request"] = SimpleNamespace(param=fixture._dgr_params[0])
            return _call(fixture, known, scopes)
    return Absent(Refused(f"it needs the fixture `{name}`"))
