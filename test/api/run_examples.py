"""Runs examples from standard input and prints, as JSON, those that do not raise or give the value as stated."""

import ast
import contextlib
import json
import sys

import numpy as np


def same(value, expected):
    if hasattr(value, "detach"):
        value = value.detach().numpy()
    if not isinstance(expected, (int, float, list, tuple, np.ndarray)):
        return bool(value == expected)
    return np.shape(value) == np.shape(expected) and np.allclose(value, expected, rtol=1e-4)


def failure(example):
    *statements, last = ast.parse(example["code"]).body
    names = {}
    try:
        exec(compile(ast.Module(statements, []), "example", "exec"), names)
        value = eval(ast.unparse(last), names)
        if example.get("raises"):
            return "did not raise"
        return None if same(value, eval(example["gives"], {"np": np, **names})) else f"gave {value!r}"
    except Exception as error:
        return None if example.get("raises") else f"raised {error!r}"


with contextlib.redirect_stdout(sys.stderr):
    failures = [f"{example['code']}{why}" for example in json.load(sys.stdin) if (why := failure(example))]
print(json.dumps(failures))
