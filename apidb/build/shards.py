"""Merges snapshots into the database: `python shards.py SNAPSHOTS DATABASE`."""

from __future__ import annotations

import gzip
import json
import re
import shutil
import sys
from collections import defaultdict
from pathlib import Path
from typing import Any

from facts import FORMAT_VERSION

_SHARD_BYTES = 150_000


def _dump(value: object) -> str:
    return json.dumps(value, sort_keys=True, separators=(",", ":"))


def _lines(shard: dict[str, Any]) -> str:
    """JSON in which each scope starts a line and each member has an indented one, which a reader can parse alone."""

    def members(scope: dict[str, Any]) -> str:
        return ",".join(f"\n {_dump(member)}:{_dump(scope[member])}" for member in sorted(scope))

    return "{" + ",".join(f"\n{_dump(name)}:{{{members(scope)}\n}}" for name, scope in shard.items()) + "\n}"


def _merge(snapshots: list[dict[str, Any]]) -> dict[str, Any]:
    """For each member of each scope, its variants, each with a bit for every release that has it."""
    masks: dict[str, dict[str, dict[str, int]]] = defaultdict(lambda: defaultdict(lambda: defaultdict(int)))
    for bit, snapshot in enumerate(snapshots):
        for name, scope in snapshot["scopes"].items():
            for member, entry in scope.items():
                masks[name][member][_dump(entry)] |= 1 << bit
    return {
        name: {
            member: [[mask, json.loads(entry)] for entry, mask in variants.items()]
            for member, variants in scope.items()
        }
        for name, scope in masks.items()
    }


def _split(scopes: dict[str, Any]) -> list[dict[str, Any]]:
    """Runs of scopes in the order of their names, so that neighbours load together."""
    shards: list[dict[str, Any]] = [{}]
    size = 0
    for name in sorted(scopes):
        added = len(_dump(scopes[name]))
        if size and size + added > _SHARD_BYTES:
            shards.append({})
            size = 0
        shards[-1][name] = scopes[name]
        size += added
    return shards


def write_database(snapshot_folder: Path, database: Path) -> None:
    by_library: dict[str, list[Path]] = defaultdict(list)
    for path in snapshot_folder.glob("*-*.json"):
        by_library[path.name.split("-")[0]].append(path)
    for library, paths in by_library.items():
        paths.sort(key=lambda path: [int(number) for number in re.findall(r"\d+", path.name)])
        snapshots = [json.loads(path.read_text()) for path in paths]
        shards = _split(_merge(snapshots))
        folder = database / library
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        for number, shard in enumerate(shards):
            (folder / f"{number}.json.gz").write_bytes(gzip.compress(_lines(shard).encode(), mtime=0))
        releases = [snapshot["release"] for snapshot in snapshots]
        index = {"version": FORMAT_VERSION, "releases": releases, "shards": [min(shard) for shard in shards]}
        (folder / "index.json").write_text(json.dumps(index, indent=1) + "\n")


if __name__ == "__main__":
    write_database(Path(sys.argv[1]), Path(sys.argv[2]))
