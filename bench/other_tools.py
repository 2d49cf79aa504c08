"""Scores pyright, mypy and Ruff on sets of cases: `python bench/other_tools.py api`.

A tool flags a case if head has an error or warning that base does not have, wherever it stands and whatever it says.
Run this with the interpreter that has the frameworks, mypy and Ruff.
"""

from __future__ import annotations

import argparse
import json
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
sys.path[0] = str(ROOT)

from bench.gate import store  # noqa: E402
from bench.gate.case import Case, write_files  # noqa: E402

PYRIGHT = ROOT / "node_modules/pyright/index.js"

Diagnostics = Iterator[tuple[Path, str]]  # a file and a message; lines move, so they are left out


def output_of(command: list[str], folder: Path) -> str:
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    if done.returncode not in (0, 1):
        raise SystemExit(f"{command[:3]} failed in {folder}:\n{done.stdout}{done.stderr}")
    return done.stdout


def pyright(work: Path, trees: list[Path]) -> Diagnostics:
    # Separate execution environments would each read the frameworks anew. Without them, pyright looks for a module
    # in the folders above the importing file, which finds each tree's own.
    (work / "pyrightconfig.json").write_text(json.dumps({"include": [tree.name for tree in trees]}))
    report = json.loads(output_of(["node", str(PYRIGHT), "--outputjson", "--pythonpath", sys.executable], work))
    for found in report["generalDiagnostics"]:
        if found["severity"] != "information":
            yield Path(found["file"]), found["message"]


def mypy(work: Path, trees: list[Path]) -> Diagnostics:
    # By default mypy skips functions without annotations, which are most of these.
    flags = ["--check-untyped-defs", "--ignore-missing-imports", "--output=json", f"--cache-dir={work / '.mypy'}"]
    for tree in trees:
        root = tree / "src" if (tree / "src").is_dir() else tree
        if not any(root.rglob("*.py")):
            continue  # it reads no notebooks
        # Absolute paths tell the shared cache that a module of the same name is another file.
        command = [sys.executable, "-m", "mypy", *flags, "--explicit-package-bases", str(root)]
        for line in output_of(command, root).splitlines():
            found = json.loads(line) if line.startswith("{") else {}
            if found.get("severity") == "error":
                yield root / found["file"], found["message"]


def ruff(work: Path, trees: list[Path]) -> Diagnostics:
    # The rules that find faults, and not style: Pyflakes', Pylint's errors and NumPy's.
    flags = ["--isolated", "--no-cache", "--select=F,PLE,NPY", "--ignore=NPY002", "--output-format=json"]
    for found in json.loads(output_of([sys.executable, "-m", "ruff", "check", *flags, *map(str, trees)], work)):
        yield Path(found["filename"]), found["message"]


TOOLS: dict[str, Callable[[Path, list[Path]], Diagnostics]] = {"pyright": pyright, "mypy": mypy, "ruff": ruff}


def lay_out(cases: list[Case], work: Path) -> dict[str, tuple[Path, Path]]:
    """Each case's base and head. Cases that share a repository share its base."""
    bases: dict[str, Path] = {}
    sides = {}
    for number, case in enumerate(cases):
        base, head = bases.setdefault(case.repository, work / f"base{number}"), work / f"head{number}"
        write_files(case.base, base)
        write_files(case.base | case.head, head)
        sides[case.name] = (base, head)
    return sides


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="+")
    parser.add_argument("--tool", action="append", choices=TOOLS, help="default: all")
    parser.add_argument("--verbose", action="store_true", help="show each flagged case's first new diagnostic")
    arguments = parser.parse_args()
    cases = [store.load(name) for name in store.select(arguments.sets)]
    kinds = {case.name: case.spec["kind"] for case in cases}
    with tempfile.TemporaryDirectory() as temporary:
        work = Path(temporary).resolve()
        sides = lay_out(cases, work)
        trees = sorted({tree for pair in sides.values() for tree in pair})
        for tool in arguments.tool or TOOLS:
            found: dict[Path, Counter[str]] = {tree: Counter() for tree in trees}
            for path, message in TOOLS[tool](work, trees):
                tree, *inside = path.relative_to(work).parts
                found[work / tree][f"{'/'.join(inside)}: {message}"] += 1
            flagged = {case: new for case, (base, head) in sides.items() if (new := found[head] - found[base])}
            for case, new in flagged.items() if arguments.verbose else ():
                print(f"  {kinds[case]} {case}: {next(iter(new)).splitlines()[0]}")
            for wanted in arguments.sets:
                names = store.select([wanted])
                total = Counter(kinds[name] for name in names)
                hit = Counter(kinds[name] for name in names if name in flagged)
                detected, alarms = (f"{hit[kind]}/{total[kind]}" for kind in ("bug", "clean"))
                print(f"{tool} on {wanted}: detected {detected}, false alarms {alarms}", flush=True)


if __name__ == "__main__":
    main()
