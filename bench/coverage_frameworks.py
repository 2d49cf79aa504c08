#!/usr/bin/env python3
"""Measures the share of a project's Keras or JAX models that run with no configuration.

    python bench/coverage_frameworks.py keras keras.applications ~/src/keras-tcn
    python bench/coverage_frameworks.py jax ~/src/flax/examples --sample 30

A model is a subclass with a `call` or `__call__` of its own, or a public function that returns a Keras model. It counts
once it has returned from a call, alone or inside another. `keras.applications` is copied, to be read as a project.
"""

from __future__ import annotations

import argparse
import ast
import importlib.util
import os
import random
import re
import shutil
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path[:1] = [str(HERE.parent), str(HERE.parent / "runner")]

from bench.coverage import measure  # noqa: E402
from bench.tracing.census import Census, Module  # noqa: E402
from bench.tracing.jobs import Jobs  # noqa: E402

from dgr_runner.protocol import Answer, Build  # noqa: E402

APPLICATIONS = "keras.applications"
ENTRY = {"keras": "call", "jax": "__call__"}
BASE = {"keras": re.compile(r"(Layer|Model)$"), "jax": re.compile(r"(Module|RNNCellBase)$")}
ASSEMBLY = re.compile(r"\b(Model|Sequential|Functional)\(")


class FrameworkCensus(Census):
    def __init__(self, root: Path, framework: str, exported_only: bool) -> None:
        super().__init__(root, [""])
        self._framework = framework
        self._exported_only = exported_only

    def modules(self, path: str) -> list[Module]:
        is_test = re.search(r"(^|/)(tests?/|test_)|_test\.py$", path)
        found = [] if is_test else [node for node in self._tree(path).body if self._is_model(node)]
        return [Module(path, node.name) for node in found[::-1] if isinstance(node, (ast.ClassDef, ast.FunctionDef))]

    def _is_model(self, node: ast.stmt) -> bool:
        if self._exported_only:
            marks = [ast.unparse(mark) for mark in getattr(node, "decorator_list", [])]
            return isinstance(node, ast.FunctionDef) and node.name[0].isupper() and "keras_export" in "".join(marks)
        if isinstance(node, ast.ClassDef):
            has_entry = any(getattr(method, "name", "") == ENTRY[self._framework] for method in node.body)
            return has_entry and any(BASE[self._framework].search(ast.unparse(base)) for base in node.bases)
        if self._framework != "keras" or not isinstance(node, ast.FunctionDef) or node.name.startswith("_"):
            return False
        returns = any(isinstance(inner, ast.Return) and inner.value for inner in ast.walk(node))
        return returns and bool(ASSEMBLY.search(source := ast.unparse(node))) and ".fit(" not in source


class FrameworkJobs(Jobs):
    framework = ""

    def run(self, build: Build, related: list[str]) -> Answer:
        reply = super().run({**build, "framework": self.framework}, related)
        # A function that hands its work to another has run once the model that it returns has.
        traces = reply.get("run", {}).get("traces", [])
        if "name" in build and len(traces) > 1 and not {"failure", "skipped"} & set(traces[1]):
            reply["run"]["classes"].append({"path": build["path"], "name": build["name"]})
        return reply


def survey(target: str, options: argparse.Namespace, scratch: Path) -> None:
    root = Path(target).resolve()
    if target == APPLICATIONS:
        spec = importlib.util.find_spec("keras")
        if not spec or not spec.origin:
            raise SystemExit("keras is not installed")
        root = Path(shutil.copytree(Path(spec.origin).parent / "src" / "applications", scratch / "project"))
    elif not root.is_dir():
        raise SystemExit(f"{target} is not a folder")
    census = FrameworkCensus(root, options.framework, exported_only=target == APPLICATIONS)
    known = [module for path in census.paths for module in census.modules(path)]
    drawn = random.Random(options.seed).sample(known, min(options.sample or len(known), len(known)))
    modules = [m for m in known if m in drawn and (not options.only or m.name in options.only)]
    if not modules:
        raise SystemExit(f"{target} defines no model")

    jobs = FrameworkJobs(root, scratch, scratch, options.seconds, options.quick)
    jobs.framework = options.framework
    output = os.dup(1)
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # models print
    missed = measure(census, jobs, modules, options.verbose)
    os.dup2(output, 1)
    count = len(modules) - len(missed)
    print(f"{target}: {count} of {len(modules)} models ran ({count / len(modules):.1%}); it defines {len(known)}")
    for module, reason in missed.items():
        print(f"  {module.path}:{module.name}: {reason}")
    sys.stdout.flush()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("framework", choices=ENTRY)
    parser.add_argument("targets", nargs="+", help=f"checkouts, or {APPLICATIONS}")
    parser.add_argument("--sample", type=int, help="measure so many models, drawn at random")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", nargs="+", help="measure only the models with these names")
    parser.add_argument("--seconds", type=float, default=60, help="the time limit for each model")
    parser.add_argument("--quick", action="store_true", help="one call in eval mode, and a shorter search")
    parser.add_argument("--verbose", action="store_true", help="show each job on standard error")
    options = parser.parse_args()
    for target in options.targets:
        with tempfile.TemporaryDirectory() as scratch:
            survey(target, options, Path(scratch).resolve())


if __name__ == "__main__":
    main()
