"""Reformats code with Ruff, and follows a line through that."""

from __future__ import annotations

import ast
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from random import Random

from bench.gate.case import GateError

STYLES = {
    "line-length": ("40", "56", "72"),  # short enough to spread calls over lines
    "indent-width": ("2", "3", "4"),
    "format.indent-style": ("'space'", "'space'", "'tab'"),
    "format.quote-style": ("'single'", "'double'"),
}


def reformatted(texts: list[str], random: Random) -> list[str]:
    """All the texts in one style."""
    style = [f"--config={key}={random.choice(values)}" for key, values in STYLES.items()]
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, f"{number}.py") for number in range(len(texts))]
        for path, text in zip(paths, texts):
            path.write_bytes(text.encode())
        command = [sys.executable, "-m", "ruff", "format", "--isolated", "--no-cache", *style, folder]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if done.returncode != 0:
            raise GateError(f"Ruff could not reformat a case: {done.stderr}")
        return [path.read_bytes().decode() for path in paths]


def _spans(node: ast.AST) -> Iterator[tuple[int, int]]:
    """The first and last line of each node, in an order that formatting does not change."""
    if isinstance(node, (ast.stmt, ast.expr, ast.arg, ast.keyword, ast.alias, ast.excepthandler)):
        yield node.lineno, node.end_lineno or node.lineno
    if not isinstance(node, ast.JoinedStr):  # Ruff may join its parts
        for child in ast.iter_child_nodes(node):
            yield from _spans(child)


def lines_from(line: int, before: str, after: str) -> range:
    """The lines of `after` that hold what stood on `line` of `before`."""
    pairs = list(zip(_spans(ast.parse(before)), _spans(ast.parse(after)), strict=True))
    lines = [new[0] for old, new in pairs if old[0] == line] + [new[1] for old, new in pairs if old == (line, line)]
    # A line may hold no more than a closing bracket.
    lines = lines or [new[1] for old, new in pairs if old[1] == line]
    if not lines:
        raise GateError(f"the cause on line {line} holds no code")
    return range(min(lines), max(lines) + 1)
