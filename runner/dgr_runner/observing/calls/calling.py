"""Rewrites the last call of a use, so that it can be made again with other arguments."""

from __future__ import annotations

import ast
import inspect
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from dgr_runner.laws.writing import HELPERS
from dgr_runner.observing.calls.frameworks import KERAS, NoFramework, framework_of
from dgr_runner.reading.signatures import signature_of
from dgr_runner.reading.syntax import words_in

BATCH, LENGTH = 3, 8
TOKENS = 5  # a table is seldom shorter
MOST_FLAGS = 3
ARRAYS = {"torch": "torch.tensor({})", "jax": "jax.numpy.asarray({})", "tensorflow": "tf.constant({})", "numpy": "{}"}
IMPORTS = {"torch": "import torch", "jax": "import jax", "tensorflow": "import tensorflow as tf"}


def library_of(array: object) -> str:
    package = type(array).__module__.partition(".")[0].removesuffix("lib")
    return package if package in ARRAYS and hasattr(array, "shape") and hasattr(array, "dtype") else ""


@dataclass(frozen=True)
class Calling:
    """Its steps follow those of the use before that call, and define `given` and `call`."""

    framework: NoFramework
    callee: str
    parameters: Mapping[str, inspect.Parameter]
    arguments: dict[str, str]
    library: str = "numpy"
    building: tuple[str, ...] = ()

    @property
    def imports(self) -> list[str]:
        return list(dict.fromkeys(["import numpy as np", *self.framework.imports, IMPORTS.get(self.library, "")]))

    @property
    def steps(self) -> list[str]:
        given = ", ".join(f"{name}={text}" for name, text in self.arguments.items())
        return [*self.building, f"given = dict({given})", *self.framework.calling(self.callee)]

    def with_arguments(self, **texts: str) -> Calling:
        return replace(self, arguments={**self.arguments, **texts})

    def with_flags_flipped(self, scope: dict[str, Any]) -> Iterator[Calling]:
        """One of them may be what turns training mode off."""
        values = {name: each.default for name, each in self.parameters.items() if name not in self.framework.modes}
        given = [(name, text) for name, text in self.arguments.items() if name in values]
        values.update({name: eval(text, scope) if text.isidentifier() else None for name, text in given})
        flags = [name for name, value in values.items() if isinstance(value, bool)]
        return (self.with_arguments(**{name: str(not values[name])}) for name in flags[:MOST_FLAGS])

    def witness(self, use: str, call: ast.stmt, ending: list[str]) -> str:
        """`use` is the text that holds `call`."""
        lines = use.split("\n")[: call.lineno - 1]
        at = next(number for number, line in reversed(list(enumerate(lines))) if line.startswith("def "))
        start = "\n".join([*(line for line in self.imports if line and line not in lines), *lines[:at]]).strip()
        test = "\n".join([*lines[at:], *(f"    {step}" for step in [*self.steps, *ending])])
        return f"{start}\n\n\n{HELPERS}\n\n\n{test}\n"


def calling_of(call: ast.Call, scope: dict[str, Any]) -> Calling:
    """Raises for a call that cannot be made by keywords alone."""
    callee = ast.unparse(call.func)
    if isinstance(call.func, ast.Call):  # Flax's, through `init_with_output`
        method = ast.literal_eval(call.func.keywords[-1].value)
        callee = "it" if method == "__call__" else f"it.{method}"
    framework = framework_of(scope.get("it") if callee.partition(".")[0] == "it" else None)
    function = eval(f"it.{framework.entry}" if callee == "it" else callee, scope)
    parameters = signature_of(function).parameters
    given = signature_of(function).bind(*call.args, **{str(each.arg): each.value for each in call.keywords}).arguments
    # What an earlier call returned is a state, and the laws find those themselves.
    texts = {name: ast.unparse(node) for name, node in given.items() if "result" not in words_in(node)}
    texts.update({name: "False" for name in parameters if framework is KERAS and name == "training"})
    arrays = {name: value for name, text in texts.items() if library_of(value := eval(text, scope))}
    name, first = next(((name, array) for name, array in arrays.items() if len(array.shape) > 1), ("", None))
    if first is None:
        return _of_what_it_builds(call, scope)
    library = library_of(first)
    if "int" in str(first.dtype) and "randint(0, 2," in texts[name]:  # two values could be a mask
        texts[name] = texts[name].replace("randint(0, 2,", f"randint(0, {TOKENS},")
    return Calling(framework, callee, parameters, texts, library)


def _of_what_it_builds(call: ast.Call, scope: dict[str, Any]) -> Calling:
    """A model that is put together from Keras's layers says what it takes."""
    model = eval(ast.unparse(call), scope)
    (taken,) = model.inputs
    shape = (BATCH, *(size or LENGTH for size in taken.shape[1:]))
    takes_tokens = len(shape) == 2 and any(hasattr(layer, "embeddings") for layer in model._flatten_layers())
    data = f"np.random.randint(1, {TOKENS}, {shape})" if takes_tokens else f"np.random.rand{shape}.astype('float32')"
    parameters = dict(list(signature_of(model.call).parameters.items())[:1])
    return Calling(KERAS, "it", parameters, dict.fromkeys(parameters, data), building=(f"it = {ast.unparse(call)}",))
