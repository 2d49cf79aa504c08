#!/usr/bin/env python3
"""Draws commits of deep-learning code from repositories.jsonl by a seed, and seals a quarter of the repositories."""

from __future__ import annotations

import argparse
import ast
import hashlib
import itertools
import json
import os
import re
import subprocess
import sys
import warnings
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

Row = dict[str, str]
HERE = Path(__file__).resolve().parent
COMMITS = 200
FEWEST_REPOSITORIES = 52
CANDIDATES = 300
MOST_LINES = 400
MOST_FILES = 20
# Prefixes, so that packages built on a framework (torchvision, tensorflow_probability) count too.
FRAMEWORK = re.compile(r"torch|pytorch|jax|flax|keras|tf_keras|tensorflow|lightning|(optax|haiku|timm|transformers)$")
NOT_PRODUCT = re.compile(
    r"(^|/)(tests?|testing|docs?)/|(^|/)(test_[^/]*|[^/]*_tests?|tests?|conftest|setup)\.py$", re.IGNORECASE
)


def rank(*key: object) -> bytes:
    """Shuffles when used as a sort key. Unlike random.shuffle, it is the same in every release of Python."""
    return hashlib.sha256(" ".join(map(str, key)).encode()).digest()


def git(clone: Path, *arguments: str, given: str = "") -> str:
    env = {**os.environ, "GIT_NO_LAZY_FETCH": "1"}  # a blob that the clone lacks must stay absent
    done = subprocess.run(
        ["git", *arguments], cwd=clone, env=env, input=given.encode(), check=True, capture_output=True
    )
    return done.stdout.decode("utf-8-sig", "replace")


def read(clone: Path, blob: str) -> tuple[str, bool]:
    """A file's syntax tree without docstrings and imports, and whether it imports a framework."""
    tree = ast.parse(git(clone, "cat-file", "blob", blob) if blob.strip("0") else "")
    imported: list[str] = []
    for node in ast.walk(tree):
        holder = isinstance(node, (ast.Module, ast.ClassDef, ast.FunctionDef, ast.AsyncFunctionDef))
        if holder and ast.get_docstring(node) is not None:  # type: ignore[arg-type]
            del vars(node)["body"][0]
        for name, items in ast.iter_fields(node):
            if isinstance(items, list):
                imported += [alias.name for item in items if isinstance(item, ast.Import) for alias in item.names]
                imported += [item.module or "" for item in items if isinstance(item, ast.ImportFrom) and not item.level]
                setattr(node, name, [item for item in items if not isinstance(item, (ast.Import, ast.ImportFrom))])
    return ast.dump(tree), any(FRAMEWORK.match(name.split(".")[0]) for name in imported)


def qualifies(clone: Path, base: str, head: str) -> bool:
    entries = [line.split() for line in git(clone, "diff-tree", "-r", "--no-renames", base, head).splitlines()]
    # A side is absent in mode 000000, and a submodule in mode 160000: neither has a blob.
    blobs = [entry[2 + side] for entry in entries for side in (0, 1) if entry[side][-6:] not in ("000000", "160000")]
    if "missing" in git(clone, "cat-file", "--batch-check", given="".join(f"{blob}\n" for blob in blobs)):
        return False
    python = ("-r", "-M", base, head, "--", "*.py")  # renames are followed, since a move changes no code
    sizes = [line.split("\t")[:2] for line in git(clone, "diff-tree", "--numstat", *python).splitlines()]
    if len(sizes) > MOST_FILES or sum(int(count) for size in sizes for count in size if count != "-") > MOST_LINES:
        return False
    for line in git(clone, "-c", "core.quotePath=false", "diff-tree", *python).splitlines():
        entry, *paths = line.split("\t")
        if NOT_PRODUCT.search(paths[-1]):
            continue
        try:
            (before, imported), (after, imports) = (read(clone, blob) for blob in entry.split()[2:4])
        except (SyntaxError, ValueError):
            continue  # there is no tree to compare
        if before != after and (imported or imports):
            return True
    return False


def commits(repository: Row, mirrors: Path, seed: int) -> Iterator[Row]:
    repo = repository["repo"]
    found = min((mirrors / repo.replace("/", "+")).rglob("HEAD"), key=lambda path: len(path.parts), default=None)
    if found is None:
        sys.exit(f"not drawn: {repo} is not in {mirrors}")
    options = ("--parents", "--min-parents=1", "--max-parents=1", f"--max-count={CANDIDATES}")
    pairs = [line.split() for line in git(found.parent, "rev-list", *options, repository["tip"]).splitlines()]
    for head, base in sorted(pairs, key=lambda pair: rank(seed, "commit", pair[0])):
        if qualifies(found.parent, base, head):
            row = {"id": f"{repo.split('/')[1]}-{head[:7]}", "repo": repo, "base": base, "head": head}
            yield {**row, "field": repository["field"], "framework": repository["framework"]}


def deal(repositories: list[Row], count: int, mirrors: Path, seed: int) -> list[Row]:
    """Takes one commit from each repository in turn, so that one that runs out leaves its share to all the others."""
    turns = [commits(row, mirrors, seed) for row in sorted(repositories, key=lambda r: rank(seed, "turn", r["repo"]))]
    drawn: list[Row] = []
    while len(drawn) < count:
        if not turns:
            sys.exit("not drawn: too few commits qualify")
        turn = turns.pop(0)
        if commit := next(turn, None):
            drawn.append(commit)
            turns.append(turn)
    return drawn


def seal(repositories: list[Row], seed: int) -> set[str]:
    """A quarter of each field, drawn again until it also holds a quarter of each framework, rounded either way."""
    totals = Counter(row["framework"] for row in repositories)
    for attempt in range(10_000):
        order = sorted(repositories, key=lambda row: (row["field"], rank(seed, "seal", attempt, row["repo"])))
        fields = [list(rows) for _, rows in itertools.groupby(order, lambda row: row["field"])]
        sealed = [row for rows in fields for row in rows[: len(rows) // 4]]
        held = Counter(row["framework"] for row in sealed)
        if all(held[name] and abs(held[name] - total / 4) < 1 for name, total in totals.items()):
            return {row["repo"] for row in sealed}
    sys.exit("not drawn: no split has every field and framework in both parts")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("mirrors", type=Path, help="a folder of clones, each named owner+name")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    warnings.simplefilter("ignore")  # the parser's warnings about old code are not counts
    repositories: list[Row] = [json.loads(line) for line in (HERE / "repositories.jsonl").read_text().splitlines()]
    sixth = round(COMMITS / 6)
    drawn = deal([row for row in repositories if row["framework"] != "torch"], sixth, args.mirrors, args.seed)
    drawn += deal(
        [row for row in repositories if row["framework"] == "torch"], COMMITS - sixth, args.mirrors, args.seed
    )
    if len({row["repo"] for row in drawn}) < FEWEST_REPOSITORIES:
        sys.exit("not drawn: too few repositories have a commit that qualifies")

    sealed = seal(repositories, args.seed)
    by_name = {row["repo"]: row for row in repositories}
    for part, path in (("open", HERE / "commits.jsonl"), ("sealed", HERE.parent / "sealed" / "corpus.jsonl")):
        rows = sorted((row for row in drawn if (row["repo"] in sealed) == (part == "sealed")), key=lambda r: r["id"])
        path.write_text("".join(json.dumps(row) + "\n" for row in rows))
        names = [row["repo"] for row in rows]
        for unit, group in (("repositories", set(names)), ("commits", names)):
            counts = {key: Counter(by_name[name][key] for name in group) for key in ("field", "kind", "framework")}
            print(f"{part}: {len(group)} {unit}", json.dumps(counts, sort_keys=True))


if __name__ == "__main__":
    main()
