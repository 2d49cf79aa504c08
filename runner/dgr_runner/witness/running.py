"""Runs one witness: a script, or a test in it."""

from __future__ import annotations

import ast
import contextlib
import inspect
import re
import sys
from collections.abc import Sequence
from types import FunctionType, ModuleType
from typing import Protocol

from dgr_runner.loading.importer import Importer
from dgr_runner.protocol import Witness
from dgr_runner.witness.lenience import LenientImporter, without_stand_ins

# Outside the project, so that a witness's own frames are never taken for the project's.
FILENAME = "<witness>"
USES_PYTEST = re.compile(r"^\s*(@|def (setup|teardown)_|pytestmark\b)", re.MULTILINE)


class Observer(Protocol):
    def watch(self, tree: ast.Module, module: ModuleType) -> ast.Module:
        """May add to the witness's code, before that runs in the module."""


def run_witness(witness: Witness, importer: Importer, observers: Sequence[Observer] = ()) -> None:
    """Raises what the witness raises."""
    test = witness.get("test")
    module = ModuleType("dgr_witness" if test else "__main__")
    module.__file__ = importer.project.absolute(witness["path"])
    module.__package__ = importer.project.module_name(witness["path"])[1].rpartition(".")[0] if test else None
    sys.modules[module.__name__], sys.argv = module, [module.__file__]
    tree = ast.parse(witness["text"], FILENAME)
    for observer in observers:
        tree = observer.watch(tree, module)
    code = compile(tree, FILENAME, "exec", dont_inherit=True)
    try:
        exec(code, vars(module))
    except SystemExit as stop:
        if stop.code:
            raise
    if not test:
        return
    function = vars(module).get(test)
    conftests = [importer.load(path) for path in importer.project.conftests_of(witness["path"])]
    is_plain = inspect.isfunction(function) and _needs_nothing(function)
    with without_stand_ins() if isinstance(importer, LenientImporter) else contextlib.nullcontext():
        if function and is_plain and not (conftests or USES_PYTEST.search(witness["text"])):
            function()
        else:
            from dgr_runner.witness.under_pytest import run_under_pytest

            run_under_pytest(module, test, conftests, witness.get("cases"))


def _needs_nothing(function: FunctionType) -> bool:
    code, defaults = function.__code__, len(function.__defaults__ or ()) + len(function.__kwdefaults__ or {})
    return code.co_argcount + code.co_kwonlyargcount == defaults
