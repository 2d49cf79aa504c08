"""Which strings a parameter accepts, found by calling the real function with each candidate."""

from __future__ import annotations

import importlib
import json
import re
from pathlib import Path
from typing import Any

from facts import Entry, Scope


def _works(calls: list[str], value: str, names: dict[str, Any]) -> bool:
    for call in calls:
        try:
            eval(call, {**names, "value": value})
        except Exception:
            continue
        return True
    return False


def _accepted(probe: Entry, names: dict[str, Any]) -> Entry | None:
    candidates = probe.get("words", "").split()
    if "listed" in probe:
        try:
            candidates += [word for word in eval(probe["listed"], names) if isinstance(word, str) and word[:1] != "_"]
        except Exception:
            return None
    if _works(probe["calls"], "no_such_option", names):
        return None
    values = sorted(word for word in set(candidates) if _works(probe["calls"], word, names))
    if not values:
        return None
    caseless = _works(probe["calls"], values[-1].upper(), names) and values[-1].upper() not in values
    if caseless:
        values = sorted({value.lower() for value in values})
    return {"values": values, **({"caseless": True} if caseless else {})}


def add_options(library: str, scopes: dict[str, Scope]) -> None:
    probes = json.loads(Path(__file__).with_name("options.json").read_text()).get(library.replace("pytorch_", ""), [])
    root = importlib.import_module(library)
    names = {library: root, "lib": root, "importlib": importlib}
    for probe in probes:
        accepted = _accepted(probe, names)
        if not accepted:
            continue
        functions, parameter = re.compile(probe["functions"]), re.compile(probe["parameter"])
        for name, scope in scopes.items():
            for member, entry in scope.items():
                if functions.fullmatch(name if member == "__init__" else f"{name}.{member}"):
                    taken = {p.split("=")[0] for one in entry.get("signatures", []) for p in one["parameters"]}
                    added = {word: accepted for word in taken if parameter.fullmatch(word)}
                    if added:
                        scope[member] = {**entry, "options": {**entry.get("options", {}), **added}}
