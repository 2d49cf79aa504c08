"""Edits that should leave a model working. The oracle confirms each one that is used."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from bench.mutating.source import Edit, Source, callee, integer

RENAMED = {"view": "reshape", "relu": "leaky_relu", "ReLU": "SiLU", "GELU": "SiLU", "max_pool2d": "avg_pool2d"}
KEYWORDS = {"Linear": "out_features", "cat": "dim", "flatten": "start_dim", "BatchNorm2d": "num_features"}


def other_functions(source: Source) -> Iterator[Edit]:
    for call in source.calls():
        name = callee(call)
        # The second positional argument of `relu` and of `leaky_relu` differ.
        if name in RENAMED and isinstance(call.func, ast.Attribute) and (name != "relu" or len(call.args) == 1):
            yield source.edit("function", (call.func, source.text(call.func).removesuffix(name) + RENAMED[name]))


def other_spellings(source: Source) -> Iterator[Edit]:
    for call in source.calls():
        name = callee(call)
        if name == "size" and len(call.args) == 1 and call.lineno == call.end_lineno:
            owner = source.text(call.func).removesuffix(name)
            yield source.edit("spelling", (call, f"{owner}shape[{source.text(call.args[0])}]"))
        elif name in KEYWORDS and len(call.args) == (1 if name == "BatchNorm2d" else 2):
            yield source.edit("spelling", (call.args[-1], f"{KEYWORDS[name]}={source.text(call.args[-1])}"))


def other_settings(source: Source) -> Iterator[Edit]:
    for call in source.calls():
        if "Dropout" in callee(call) and call.args:
            yield source.edit("setting", (call.args[0], 0.15))
        for keyword in call.keywords:
            if keyword.arg == "bias" and source.text(keyword.value) == "False":
                yield source.edit("setting", (keyword.value, True))


def larger_kernels(source: Source) -> Iterator[Edit]:
    for call in source.calls():
        named = {keyword.arg: keyword.value for keyword in call.keywords}
        kernel, padding = named.get("kernel_size"), named.get("padding")
        if callee(call) == "Conv2d" and kernel and padding and (integer(kernel), integer(padding)) == (3, 1):
            yield source.edit("kernel", (kernel, 5), (padding, 2))


def wider_layers(source: Source) -> Iterator[Edit]:
    for nodes in source.repeated_widths():
        yield source.edit("widened", *((node, 2 * int(source.text(node))) for node in nodes))


def renamed_variables(source: Source) -> Iterator[Edit]:
    for function in source.functions:
        names = [node for node in ast.walk(function) if isinstance(node, ast.Name)]
        parameters = {node.arg for node in ast.walk(function) if isinstance(node, ast.arg)}
        for name in sorted({node.id for node in names if isinstance(node.ctx, ast.Store)} - parameters - {"_"}):
            yield source.edit("renamed", *((node, f"new_{name}") for node in names if node.id == name))


HARMLESS = [other_functions, other_spellings, other_settings, larger_kernels, wider_layers, renamed_variables]
