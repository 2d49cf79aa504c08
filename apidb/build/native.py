"""Signatures of C functions: from the library's stubs, and for torch also from the parser tables in its binary."""

from __future__ import annotations

import ast
import functools
import importlib
import re
from collections import defaultdict
from pathlib import Path
from typing import Any

from facts import Entry

Overloads = dict[str, list[Entry]]
# torch's argument parser takes NumPy's words for these.
_NUMPY_WORDS = {"dim": ["axis"], "keepdim": ["keepdims"], "input": ["x", "a", "x1"], "other": ["x2"]}
_TABLE_ROW = re.compile(rb"(?<=\0)([a-z_]\w*)\(([\w*][ -~]*|)\)(?:\|\w+)?(?=\0)")


def _folder(library: str) -> Path:
    return Path(importlib.import_module(library).__path__[0])


def _stub_overload(node: ast.FunctionDef, bound: bool) -> Entry:
    positional = [*node.args.posonlyargs, *node.args.args]
    defaults = [*[None] * (len(positional) - len(node.args.defaults)), *node.args.defaults]

    def show(argument: ast.arg, default: ast.expr | None) -> str:
        return argument.arg + (f"={ast.unparse(default)}" if default else "")

    parameters = [show(*pair) for pair in zip(positional, defaults)][int(bound) :]
    if node.args.vararg or node.args.kwonlyargs:
        parameters.append("*" + (node.args.vararg.arg if node.args.vararg else ""))
    parameters += [show(*pair) for pair in zip(node.args.kwonlyargs, node.args.kw_defaults)]
    if node.args.kwarg:
        parameters.append(f"**{node.args.kwarg.arg}")
    returns = ast.unparse(node.returns).strip("'") if node.returns else ""
    if returns == "Tensor":
        return {"parameters": parameters, "returns": "torch.Tensor"}
    return {"parameters": parameters, **({"returns": returns} if returns.startswith("torch.return_types.") else {})}


@functools.cache
def _stub(path: Path, classes: tuple[str, ...] = ()) -> Overloads:
    overloads: Overloads = defaultdict(list)
    try:
        body = ast.parse(path.read_text(encoding="utf-8")).body
    except (OSError, SyntaxError):
        return overloads
    if classes:
        body = [item for node in body if isinstance(node, ast.ClassDef) and node.name in classes for item in node.body]
    for node in body:
        if isinstance(node, ast.FunctionDef):
            overload = _stub_overload(node, bool(classes))
            if overload not in overloads[node.name]:
                overloads[node.name].append(overload)
    return overloads


def _table_parameters(text: str) -> list[list[str]]:
    """A row's parameters, and its second form if a lone list of sizes may be spread out."""
    parts = [part.strip() for part in re.split(r",(?![^{\[(]*[}\])])", text) if part.strip()]
    parameters = [re.sub(r"^[^=]* ", "", part) for part in parts]
    count = parameters.index("*") if "*" in parameters else len(parameters)
    if count == 1 and "IntArrayRef" in parts[0]:
        return [parameters, ["*" + parameters[0].split("=")[0], *parameters[2:]]]
    return [parameters]


@functools.cache
def _tables() -> dict[str, list[list[str]]]:
    rows: dict[str, list[list[str]]] = defaultdict(list)
    library = _folder("torch") / "lib"
    for binary in [*library.glob("*torch_python.*"), *library.parents[3].glob("libtorch_python.*")]:
        if binary.suffix in (".so", ".dylib", ".dll"):
            for name, text in _TABLE_ROW.findall(binary.read_bytes()):
                rows[name.decode()] += _table_parameters(text.decode())
            break
    return rows


def _names(parameters: list[str]) -> list[str]:
    return [parameter.split("=")[0] for parameter in parameters if parameter != "*"]


def _shape(parameters: list[str]) -> list[str]:
    return [re.sub("=.*", "=", parameter) for parameter in parameters]


def _torch(name: str, stated: list[Entry], bound: bool) -> Entry | None:
    tables = _tables()
    if not tables or not (stated or name in tables):
        return None  # the stubs alone leave out forms that the parser accepts

    def applicable(rows: list[list[str]]) -> list[list[str]]:
        """The tables do not say which rows are a function's and which a method's."""
        if bound:
            return [row for row in rows if not {"input", "out"} & set(_names(row))]
        functions = [_names(row) for row in [*rows, *(signature["parameters"] for signature in stated)]]
        methods = [[word for word in names if word not in ("input", "out")] for names in functions if "input" in names]
        return [row for row in rows if _names(row) not in methods]

    # The linker stores `sin(…)` as the tail of `asin(…)`, so a longer name's rows may be this one's too.
    tails = [row for other, rows in tables.items() if other != name and other.endswith(name) for row in rows]
    direct = applicable(tables.get(name, []))
    if stated:
        # Only a stated form that has no row of its own can have been stored that way.
        forms = [_names(signature["parameters"]) for signature in stated]
        unmatched = {len(form) for form in forms if form not in map(_names, direct)}
        tails = [row for row in tails if len(_names(row)) in unmatched]
    signatures = list(stated)
    for rows, hidden in ((direct, bool(stated)), (applicable(tails), True)):
        for row in rows:
            if all(_shape(row) != _shape(signature["parameters"]) for signature in signatures):
                signatures.append({"parameters": row, **({"hidden": True} if hidden else {})})
    if all(signature.get("hidden") for signature in signatures):
        return None
    known = {word for signature in signatures for word in _names(signature["parameters"])}
    aliases = {alias: word for word, others in _NUMPY_WORDS.items() if word in known for alias in others}
    aliases = {alias: word for alias, word in aliases.items() if alias not in known}
    return {"signatures": signatures, **({"aliases": aliases} if aliases else {})}


def signatures(function: Any) -> Entry | None:
    name = getattr(function, "__name__", "")
    owner = getattr(function, "__objclass__", None)
    module = getattr(function, "__module__", None) or ""
    if owner is not None and owner.__name__ in ("TensorBase", "_TensorBase"):
        return _torch(name, _stub(_folder("torch") / "_C/__init__.pyi", ("TensorBase", "_TensorBase"))[name], True)
    if type(function).__name__ != "builtin_function_or_method":
        return None
    if function.__qualname__.startswith("_VariableFunctionsClass."):
        return _torch(name, _stub(_folder("torch") / "_C/_VariableFunctions.pyi")[name], False)
    if module == "torch._C._nn":
        return _torch(name, [], False) or _torch(name, _stub(_folder("torch") / "_C/_nn.pyi")[name], False)
    if module in ("torch._C._linalg", "torch._C._fft", "torch._C._special"):
        return _torch(name, [], False)
    if module.startswith("numpy") and not function.__text_signature__:
        stubs = [_stub(_folder("numpy") / core / "multiarray.pyi")[name] for core in ("core", "_core")]
        stated = stubs[0] or stubs[1]
        return {"signatures": stated, "loose": True} if stated else None
    return None
