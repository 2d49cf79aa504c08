"""Writes a case in the form that store.py reads."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

import tomlkit
from bench.gate.case import Case, GateError, read_files, write_files
from bench.gate.diffs import Changes, changes_of
from bench.gate.store import REPOSITORIES, STORE, VERSION, parse
from tomlkit.exceptions import InvalidStringError
from tomlkit.items import String


def _block(text: str) -> String:
    """`text` as it stands where TOML allows that, and else with escapes."""
    # A parser may turn a block's CRLF into LF.
    if not text or "\r" in text:
        return tomlkit.string(text)
    try:
        block = tomlkit.string(text, literal=True, multiline=True)
    except InvalidStringError:
        block = tomlkit.string(text, multiline=True)
    # Start below the quotes: a parser drops that first line break.
    inside = block.as_string()[3:-3]
    return block if inside.startswith("\n") else String(block.type, text, f"\n{inside}", block.trivia)


def _table(changes: Changes) -> dict[str, object]:
    return {path: _block(change) if isinstance(change, str) else change for path, change in changes.items()}


def _render(case: Case) -> str:
    spec = {key: _rows(value) if key == "cause" else value for key, value in case.spec.items()}
    layers = {"head": changes_of(case.base, case.head), "fixed": changes_of(case.base | case.head, case.fixed)}
    top = {"version": VERSION, "repository": case.repository, "oracle": _block(case.oracle), "case": spec}
    return tomlkit.dumps(top | {name: _table(changes) for name, changes in layers.items() if changes})


def _rows(records: list[dict[str, object]]) -> object:
    """Inline tables, which unlike [[tables]] keep their place among the other keys."""
    rows = tomlkit.array().multiline(True)
    for record in records:
        row = tomlkit.inline_table()
        row.update(record)
        rows.append(row)
    return rows


def _share_repository(case: Case, store: Path) -> str:
    """The name of the stored repository that equals the case's base, which is added if there is none."""
    own = store / REPOSITORIES / case.repository
    for folder in (own, *sorted(own.parent.glob("*"))):
        if read_files(folder) == case.base:
            return folder.name
    if own.exists():
        raise GateError(f"{case.name}: its base differs from the stored repository {case.repository}; rename it")
    write_files(case.base, own)
    return case.repository


def pack(case: Case, store: Path = STORE) -> None:
    """Adds the case to the store, or replaces the one of its name."""
    case = replace(case, repository=_share_repository(case, store))
    text = _render(case)
    if parse(case.name, text, store) != case:
        raise GateError(f"{case.name} would not unpack to what it is now")
    write_files({f"{case.name}.toml": text.encode()}, store)
