"""The first uses of a definition: how such a thing is called, with the likeliest arguments."""

from __future__ import annotations

import ast
import contextlib
import inspect
from dataclasses import replace
from types import ModuleType
from typing import Any

from dgr_runner.loading.absent import refuse_absent
from dgr_runner.loading.project import Project
from dgr_runner.reading.signatures import gathers, parameters_of
from dgr_runner.reading.syntax import called_name
from dgr_runner.reading.usage import definition_of
from dgr_runner.solving.candidates import Candidates
from dgr_runner.solving.captured import Seen
from dgr_runner.solving.sites import Site
from dgr_runner.solving.units import Unit, attributes_read_in, attributes_set_in
from dgr_runner.solving.use import HOLE, Code, Use, parameter_named
from dgr_runner.solving.writing import Writer

MOST_DRAFTS = 3
ENTRIES = ("forward", "call", "__call__")
# A framework calls these on the way to an entry.
SET_UP = ("__init__", "__post_init__", "__new__", "setup", "build")
AS_LIGHTNING_WOULD = Code("if it.automatic_optimization and torch.is_tensor(result): result.backward()")


def _derives_from(cls: type, *names: str) -> bool:
    return any(f"{base.__module__}.{base.__name__}" in names for base in cls.__mro__)


def is_model(cls: type) -> bool:
    """Building one shows little until it is called."""
    return _derives_from(cls, "flax.linen.module.Module") or any(hasattr(cls, name) for name in ENTRIES[:2])


def _holding(cls: type, receiver: Code) -> Code:
    parameters = {"self": parameter_named("self", cls)}
    return Code(f"it = {HOLE}", {"self": receiver}, ("self",), parameters, cls)


def _command_line(unit: Unit) -> list[Code]:
    """A value for each option that the function declares and cannot do without."""
    words: list[str] = []
    for call in [node for node in ast.walk(unit.node) if isinstance(node, ast.Call)]:
        flag = getattr(call.args[0], "value", None) if called_name(call) == "add_argument" and call.args else None
        settings = {each.arg: each.value for each in call.keywords}
        is_required = getattr(settings.get("required"), "value", False) is True
        if isinstance(flag, str) and (is_required or not flag.startswith("-")):
            choices = [getattr(each, "value", 1) for each in getattr(settings.get("choices"), "elts", [])]
            words += [flag] * flag.startswith("-") + [str([*choices, 1][0])]
    return [Code(f"sys.argv[1:] = {words!r}")] if words else []


class Drafts:
    def __init__(self, project: Project, candidates: Candidates, writer: Writer) -> None:
        self._project = project
        self._candidates = candidates
        self._writer = writer

    def of(self, unit: Unit, module: ModuleType) -> list[Use]:
        name = unit.node.name
        target = getattr(module, unit.owner.name if unit.owner else name, None)
        spelled = self._writer.imported(module.__name__, unit.owner.name if unit.owner else name)
        refuse_absent(target)
        seen = self._candidates.captured.of(unit.path, unit.name)
        if not unit.owner:
            self._candidates.neighbour = next(iter(self._candidates.captured.outermost()), {})
            uses = self._calls(spelled, target, parameters_of(target), [*seen, *self._candidates.sites.of(name)])
            return [use.with_steps(0, *_command_line(unit)) for use in uses]
        if not isinstance(target, type):
            return []
        if _derives_from(target, "torch.autograd.function.Function"):
            return self._differentiated(spelled, target)
        sites = self._candidates.sites.of("" if name in (*ENTRIES, *SET_UP) else name, target.__name__)
        if isinstance(inspect.getattr_static(target, name, None), (staticmethod, classmethod)):
            method = getattr(target, name)
            return self._calls(f"{spelled}.{name}", method, parameters_of(method), [*seen, *sites])
        neighbours = self._candidates.captured.on(target)
        self._candidates.neighbour = next(iter(neighbours), {})
        receivers = self._candidates.instances(target)[:MOST_DRAFTS]
        built = [_holding(target, receiver) for receiver in receivers]
        if name in SET_UP and not is_model(target):
            return [Use((each,)) for each in built]
        steps = [self.method(target, name, site) for site in [*sites[:2], None]]
        calls = [call for call in (neighbours[:2] if name in SET_UP else seen) if "self" in call]
        as_seen = [Use((_holding(target, c["self"]), self.method(target, name, c))) for c in calls]
        uses = [*as_seen, *(Use((each, step)) for each in built for step in steps)]
        is_step = name == "training_step" and hasattr(target, "automatic_optimization")
        return [use.with_steps(2, AS_LIGHTNING_WOULD) for use in uses] if is_step else uses

    def unbuilt(self, unit: Unit, module: ModuleType) -> list[Use]:
        """A call of a method whose object needs data, a service or weights to be constructed."""
        cls = getattr(module, unit.owner.name, None) if unit.owner else None
        function = inspect.getattr_static(cls, unit.node.name, None)
        if not isinstance(cls, type) or unit.node.name in SET_UP or not inspect.isfunction(function):
            return []
        if hasattr(cls, "_dgr_absent") or _derives_from(cls, "flax.linen.module.Module"):
            return []
        fields = {
            name: self._candidates.of(function, parameter_named(name), is_field=True)[0]
            for name in sorted(attributes_read_in(unit.node))
            if name != "training" and not hasattr(cls, name)
        }
        start = ", torch.nn.Module.__init__" * _derives_from(cls, "torch.nn.modules.module.Module")
        text = f"unbuilt({self._writer.imported(module.__name__, cls.__name__)}{start}, {HOLE})"
        receiver = Code(text, fields, owner=function, is_bag=True, is_kept=True)
        sites = self._candidates.sites.of("" if unit.node.name in ENTRIES else unit.node.name, cls.__name__)
        return [Use((_holding(cls, receiver), self.method(cls, unit.node.name, site))) for site in [*sites[:1], None]]

    def method(self, cls: type, name: str, site: Site | Seen | None = None) -> Code:
        """A call of it on `it`."""
        is_entry = name in (*ENTRIES, *SET_UP) and any("__call__" in vars(base) for base in cls.__mro__)
        name = next(each for each in ENTRIES if hasattr(cls, each)) if is_entry else name
        if name.startswith("__") and not name.endswith("__"):
            name = f"_{cls.__name__}{name}"
        function = inspect.getattr_static(cls, name, None)
        if not callable(function):  # a property of some kind
            return Code(f"result = it.{name}")
        parameters = dict(list(parameters_of(function).items())[1:])
        if not parameters and gathers(function) and is_entry:
            parameters = {"x": parameter_named("x").replace(kind=inspect.Parameter.POSITIONAL_ONLY)}
        callee = "it" if is_entry else f"it.{name}"
        if _derives_from(cls, "flax.linen.module.Module"):
            callee = f"functools.partial(it.init_with_output, key, method={name!r})"
        return self._call(callee, function, parameters, site)

    def preparations(self, cls: type, words: set[str]) -> list[Code]:
        """Calls of the methods that set an attribute of one of those names."""
        found = []
        for name in dict.fromkeys(name for base in cls.__mro__ if self._project.symbol(base) for name in vars(base)):
            function = inspect.getattr_static(cls, name)
            definition = definition_of(function, self._project) if inspect.isfunction(function) else None
            if definition and name not in SET_UP[:3] and attributes_set_in(definition[0]) & words:
                found.append(self.method(cls, name))
        return found

    def of_result(self, result: object) -> list[Code]:
        """Calls of the project's functions that a call returned."""
        parts = enumerate(result) if isinstance(result, tuple) else [(None, result)]
        found = []
        for index, part in parts:
            with contextlib.suppress(ValueError):  # a wrapper that wraps itself
                code = getattr(inspect.unwrap(part), "__code__", None) if callable(part) else None
                if code and self._project.relative(code.co_filename):
                    found.append(self._call("result" + f"[{index}]" * (index is not None), part, parameters_of(part)))
        return found

    def _calls(
        self, callee: str, target: Any, parameters: dict[str, inspect.Parameter], sites: list[Site | Seen]
    ) -> list[Use]:
        return [Use((self._call(callee, target, parameters, site),)) for site in [*sites[: MOST_DRAFTS - 1], None]]

    def _call(
        self, callee: str, target: Any, parameters: dict[str, inspect.Parameter], site: Site | Seen | None = None
    ) -> Code:
        text = f"{callee}({HOLE})"
        if inspect.isgeneratorfunction(inspect.unwrap(target)):
            text = f"list(itertools.islice({text}, 3))" if not hasattr(target, "__wrapped__") else text
        return self._candidates.call(f"result = {text}", target, parameters, site)

    def _differentiated(self, spelled: str, cls: Any) -> list[Use]:
        parameters = dict(list(parameters_of(cls.forward).items())[1:])
        call = self._call(f"{spelled}.apply", cls.forward, parameters)
        for name in call.leading[:1]:
            given = Code(f"{HOLE}.requires_grad_()", {name: call.arguments[name]}, (name,), parameters, cls.forward)
            call = call.with_argument((name,), replace(given, parameters={name: parameters[name]}))
        return [Use((call, Code("result.sum().backward()")))]
