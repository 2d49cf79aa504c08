"""Lets the project's pytest give a test its fixtures and parameters."""

from __future__ import annotations

import os
import tempfile
from types import ModuleType
from typing import Any

import pytest

from dgr_runner.sandbox.guards import Refused
from dgr_runner.witness.cases import varied

OPTIONS = (
    *("--assert=plain", "--capture=no", "--tb=no", "--quiet", "--exitfirst", "--noconftest"),
    *("-p", "no:cacheprovider", "-p", "no:faulthandler", "-p", "no:warnings"),
    *("-p", "no:unraisableexception", "-p", "no:threadexception"),  # they collect garbage five times over
)


class _Plugin:
    def __init__(self, module: ModuleType, test: str, cases: int | None) -> None:
        self._module = module
        self._owner, _, self._function = test.rpartition("::")
        self._cases = cases
        self.error: BaseException | None = None
        self.has_run = False

    def pytest_pycollect_makemodule(self, module_path: Any, parent: Any) -> Any:
        loaded = self._module

        class Module(pytest.Module):
            def _getobj(self) -> Any:
                return loaded

        return Module.from_parent(parent, path=module_path)

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items: list[Any]) -> None:
        """Some libraries give each set of parameters a method of its own, whose name starts with the test's."""
        siblings = [item for item in items if getattr(item.cls, "__name__", "") == self._owner]
        own = [item for item in siblings if item.name.partition("[")[0] == self._function]
        own = own or [item for item in siblings if item.name.startswith(self._function)]
        items[:] = varied(own, self._cases) if self._cases else own

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_makereport(self, call: Any) -> Any:
        report = (yield).get_result()
        self.has_run |= call.when == "call" and report.passed
        if report.failed and call.excinfo and not self.error:
            self.error = call.excinfo.value


def run_under_pytest(module: ModuleType, test: str, conftests: list[ModuleType], cases: int | None) -> None:
    os.environ.update(PYTEST_DISABLE_PLUGIN_AUTOLOAD="1", PYTEST_ADDOPTS="", PYTEST_PLUGINS="")
    folder, plugin = tempfile.mkdtemp(), _Plugin(module, test, cases)
    stand_in = os.path.join(folder, "test_witness.py")
    with open(stand_in, "w", encoding="utf-8"):
        places = [f"--rootdir={folder}", f"--basetemp={folder}/temporary", "-c", os.devnull]
        pytest.main(
            [*OPTIONS, *places, "-o", f"python_functions={test.rpartition(':')[2]}", stand_in],
            plugins=[plugin, *reversed(conftests)],
        )
    if plugin.error:
        raise plugin.error
    if not plugin.has_run:
        raise Refused("pytest skipped it, or could not collect it")
