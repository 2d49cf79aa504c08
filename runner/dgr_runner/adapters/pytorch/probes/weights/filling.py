"""A model that is built on `meta` and given memory by `to_empty` has a value in each weight afterwards."""

from __future__ import annotations

import ast
from typing import Any

from torch.overrides import TorchFunctionMode

from dgr_runner.adapters.pytorch.probes.subject import ModuleSubject
from dgr_runner.adapters.pytorch.probes.weights.parts import parts_of, site_of
from dgr_runner.adapters.pytorch.tensors import tensors_in, traced
from dgr_runner.laws.log import general, listed
from dgr_runner.loading.rewrite import blocks
from dgr_runner.opaque import Args, Function, Model, Tensor
from dgr_runner.protocol import Site
from dgr_runner.reading.source import Source


class _Writes(TorchFunctionMode):
    """Notes the weights that are written to, also through a view, and leaves them as they are."""

    def __init__(self, weights: dict[str, Tensor]) -> None:
        super().__init__()
        self.written: set[str] = set()
        self._owners = {id(weight): (weight, name) for name, weight in weights.items()}

    def __torch_function__(self, function: Function, types: object, args: Args = (), kwargs: Any = None) -> Any:
        op, kwargs = getattr(function, "__name__", ""), kwargs or {}
        target = next(iter(tensors_in((kwargs.get("out"), args, kwargs))), None)
        name = self._owners.get(id(target), (None, None))[1]
        if name and (op in ("__setitem__", "__set__") or (op.endswith("_") and op[0] != "_") or "out" in kwargs):
            self.written.update([name] * (op != "requires_grad_"))
            return target
        result = function(*args, **kwargs)
        if name:
            self._owners.update({id(view): (view, name) for view in tensors_in(result, 1)})
        return result


def check_initialisation(subject: ModuleSubject) -> None:
    model, log = subject.model, subject.log
    found = _initialiser(model, log.source)
    if found is None:
        return
    method, site = found
    weights = dict(model.named_parameters())
    saved = [(part, dict(part._parameters)) for part in model.modules()]
    with traced(), _Writes(weights) as writes:
        getattr(model, method)()
    left = [name for name, p in model.named_parameters() if p is weights.get(name) and name not in writes.written]
    for part, parameters in saved:
        part._parameters.update(parameters)
    fact = f"{method} fills the weights of {subject.name}"
    if not left:
        return log.sound(fact)
    # One that writes nothing is not the model that the script treats so.
    if writes.written:
        names = list(dict.fromkeys(map(general, left)))
        log.report(
            "uninitialised-parameter",
            f"{subject.name} {names[0]}",
            f"`{method}` gives no value to {listed(names)} of `{subject.name}`, so after `to_empty` at "
            f"{site['path']}:{site['line']} they hold whatever was in memory",
            [site_of(parts_of(model, name)[-1], log.source) for name in left],
            fact,
            alone=False,
            hint={"kind": "law"},
        )
    return None


def _initialiser(model: Model, source: Source) -> tuple[str, Site] | None:
    """The model's method that the project calls after `to_empty`, where no checkpoint is sure to follow."""
    for path in source.files():
        for block in blocks(source.project.syntax(path)) if ".to_empty(" in source.project.source(path) else ():
            calls = [(each, call.func.attr, call) for each in block if (call := _method_call(each))]
            names = [name for _, name, _ in calls]
            later = calls[names.index("to_empty") :] if "to_empty" in names else []
            for _, name, call in later[1:2] if all(name != "load_state_dict" for _, name, _ in later) else ():
                if not call.args and not call.keywords and callable(getattr(type(model), name, None)):
                    return name, {"path": path, "line": later[0][0].lineno}
    return None


def _method_call(statement: ast.stmt) -> Any:
    value = getattr(statement, "value", None)
    return value if isinstance(value, ast.Call) and isinstance(value.func, ast.Attribute) else None
