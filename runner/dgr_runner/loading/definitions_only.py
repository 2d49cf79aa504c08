"""Where the system cannot confine a job, a module keeps its imports and definitions, and does nothing else."""

from __future__ import annotations

import ast

from dgr_runner.loading.rewrite import DEFINITIONS, names_bound_by, statements_at

UNCONFINED = "nothing confines code on this system, so only imports and definitions run"


def keep_definitions_only(tree: ast.Module) -> None:
    tree.body = _restricted(tree.body)


def _calls(node: ast.AST) -> bool:
    return any(isinstance(each, ast.Call) for each in ast.walk(node))


def _restricted(block: list[ast.stmt]) -> list[ast.stmt]:
    return [_restricted_statement(statement) for statement in block]


def _restricted_statement(statement: ast.stmt) -> ast.stmt:
    if isinstance(statement, DEFINITIONS) or not _calls(statement):
        return statement
    if isinstance(statement, ast.Try) or (isinstance(statement, ast.If) and not _calls(statement.test)):
        for holder in (statement, *getattr(statement, "handlers", ())):
            for field in {"body", "orelse", "finalbody"}.intersection(holder._fields):
                setattr(holder, field, _restricted(getattr(holder, field)))
        return statement
    # A `raise` never counts as a line that ran. The names in it become placeholders, as in any statement that fails.
    value = "__dgr__.withhold()"
    for name in sorted(names_bound_by(statement) - {"*"}):
        value = f"({name} := {value})"
    return ast.copy_location(statements_at(f"raise {value}", statement)[0], statement)
