"""What Lightning's trainer would only find at an epoch's end, read from what the module tells it."""

from __future__ import annotations

import ast
import difflib
import re

from dgr_runner.laws.log import Log
from dgr_runner.opaque import Model
from dgr_runner.protocol import Site
from dgr_runner.reading.source import Source
from dgr_runner.reading.syntax import words_in

MONITOR = re.compile(r"""^[^#\n]*\bmonitor["']?\s*[=:]\s*["']([\w/. -]+)["']""", re.MULTILINE)
SUFFIXES = r"(_step|_epoch)?(/dataloader_idx_\d+)?"
LOGGERS = ("self", "pl_module", "module", "model")
FACT = "every monitored metric is logged"


def check_trainer_hooks(log: Log, model: Model) -> None:
    if any(cls.__name__ == "LightningModule" for cls in type(model).__mro__):
        _check_monitors(log)
        if model.automatic_optimization:
            _check_interval(log, model)


def _check_monitors(log: Log) -> None:
    source = log.source
    logged = _logged(source)
    missing = [
        (found[1], Site(path=path, line=text.count("\n", 0, found.end()) + 1))
        for path in source.files()
        for text in [source.project.source(path) if path.endswith(".py") else ""]
        for found in MONITOR.finditer(text)
        if not any(re.fullmatch(pattern + SUFFIXES, found[1]) for pattern, _ in logged)
    ]
    if not missing:
        return log.sound(FACT)
    name, site = missing[0]
    nearest = sorted(logged, key=lambda each: -difflib.SequenceMatcher(None, each[0], name).ratio())
    return log.report(
        "monitor-not-logged",
        name,
        f"`{name}` is monitored at {site['path']}:{site['line']}, and nothing logs it",
        [site, *(place for _, place in nearest)],
        FACT,
        alone=False,
        hint={"kind": "law"},
    )


def _logged(source: Source) -> list[tuple[str, Site]]:
    """A pattern for the names of each call of `log` or `log_dict`. What is computed may be anything."""
    found: list[tuple[str, Site]] = []
    for path in source.files():
        for call in ast.walk(source.project.syntax(path)) if ".log" in source.project.source(path) else ():
            if not (isinstance(call, ast.Call) and isinstance(call.func, ast.Attribute)):
                continue
            if call.func.attr in ("log", "log_dict") and getattr(call.func.value, "id", "") in LOGGERS:
                first = call.args[0] if call.args else None
                names = first.keys if isinstance(first, ast.Dict) else [first if call.func.attr == "log" else None]
                found += [(_pattern(name), {"path": path, "line": (name or call).lineno}) for name in names]
    return found


def _pattern(node: ast.expr | None) -> str:
    if isinstance(node, ast.JoinedStr):
        return "".join(map(_pattern, node.values))
    return re.escape(str(node.value)) if isinstance(node, ast.Constant) else ".*"


def _check_interval(log: Log, model: Model) -> None:
    """The trainer steps a scheduler once for each epoch, unless its entry says `"interval": "step"`."""
    method = getattr(type(model).configure_optimizers, "__code__", None)
    path = method and log.source.project.relative(method.co_filename)
    if not method or not path or log.source.project.symbol(_provider(model, "lr_scheduler_step")):
        return
    function = log.source.enclosing({"path": path, "line": method.co_firstlineno})[-1]
    nodes = list(ast.walk(function))
    intervals = [
        v for n in nodes if isinstance(n, ast.Dict) for k, v in zip(n.keys, n.values) if _text(k) == "interval"
    ]
    is_unclear = "interval" in words_in(function) and not intervals
    returns_plainly = all(not isinstance(n.value, ast.Call) for n in nodes if isinstance(n, ast.Return))
    if is_unclear or not returns_plainly or any(_text(value) != "epoch" for value in intervals):
        return
    for call in nodes:
        if isinstance(call, ast.Call) and ast.unparse(call.func).endswith(("OneCycleLR", "CosineAnnealingLR")):
            by_batch = [k for k in call.keywords if k.arg == "steps_per_epoch" and ast.unparse(k.value) != "1"]
            if by_batch or "estimated_stepping_batches" in words_in(call):
                name = ast.unparse(call.func).rpartition(".")[2]
                places: list[ast.expr | ast.stmt] = [
                    call,
                    *intervals,
                    *(node for node in nodes if isinstance(node, ast.Return)),
                ]
                log.report(
                    "schedule-mismatch",
                    f"{name} by epoch",
                    f'`{name}` is built to be stepped once for each batch, and without `"interval": "step"` '
                    "the trainer steps it once for each epoch",
                    [{"path": path, "line": node.lineno} for node in places],
                    hint={"kind": "law"},
                    excuse="the module steps a scheduler itself"
                    if log.source.mention(r"lr_schedulers\(", [path])
                    else None,
                )


def _provider(model: Model, method: str) -> type:
    return next((cls for cls in type(model).__mro__ if method in vars(cls)), object)


def _text(node: ast.expr | None) -> object:
    return node.value if isinstance(node, ast.Constant) else None
