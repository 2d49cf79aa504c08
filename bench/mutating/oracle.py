"""Says whether a model works by running it with plain torch. It shares no code with dgr-hook's runner."""

from __future__ import annotations

import ast
import hashlib
import importlib
import importlib.metadata
import json
import multiprocessing
import os
import sys
from dataclasses import asdict, dataclass, field
from multiprocessing.connection import Connection
from pathlib import Path
from types import FrameType
from typing import Any

from bench.mutating.subjects import Repository, Subject

BATCH_SIZES = (2, 3)
SECONDS = 300
DEFINITIONS = (ast.Import, ast.ImportFrom, ast.FunctionDef, ast.ClassDef)


@dataclass
class Outcome:
    error: str = ""
    shapes: list[list[int]] = field(default_factory=list)
    values: list[float] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)  # those that ran while the models were built and called

    def works_like(self, other: Outcome) -> bool:
        return not self.error and self.shapes == other.shapes


def _load(root: Path, path: str, subject: Subject) -> dict[str, Any]:
    if not subject.script:
        sys.path.insert(0, str(root))
        return vars(importlib.import_module(path.removesuffix(".py").replace("/", ".")))
    names: dict[str, Any] = {"__name__": "subject"}
    for statement in ast.parse((root / path).read_bytes()).body:
        if isinstance(statement, DEFINITIONS):
            try:
                exec(compile(ast.Module([statement], []), str(root / path), "exec"), names)
            except ModuleNotFoundError:
                continue  # such as a plotting library; a model that needs it fails by itself
    exec(subject.setup, names)
    return names


def _run(root: Path, path: str, subject: Subject) -> Outcome:
    import torch

    outcome, lines, file = Outcome(), set(), str(root / path)

    def record(frame: FrameType, *_: object) -> Any:
        if frame.f_code.co_filename != file:
            return None
        lines.add(frame.f_lineno)
        return record

    names = {**vars(torch), **_load(root, path, subject)}
    sys.settrace(record)
    for expression in subject.models:
        torch.manual_seed(0)
        model = eval(expression, names)
        for batch in BATCH_SIZES:
            # The second size runs in eval mode, which needs no backward pass.
            training = batch == BATCH_SIZES[0]
            with torch.set_grad_enabled(training):
                result = model.train(training)(*eval(f"[{subject.inputs}]", {**names, "B": batch}))
            outputs = [x for x in (result if isinstance(result, tuple) else [result]) if torch.is_tensor(x)]
            outcome.shapes += [list(output.shape) for output in outputs]
            outcome.values += [float(output.detach().square().mean()) for output in outputs]
            if training:
                outputs[0].sum().backward()
    outcome.lines = sorted(lines)
    return outcome


def _answer(pipe: Connection, root: Path, path: str, subject: Subject) -> None:
    for descriptor in (1, 2):
        os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)
    sys.dont_write_bytecode = True
    try:
        pipe.send(_run(root, path, subject))
    except Exception as error:
        pipe.send(Outcome(f"{type(error).__name__}: {error}".splitlines()[0][:200]))


class Oracle:
    def __init__(self, cache: Path) -> None:
        self._cache = cache
        cache.mkdir(parents=True, exist_ok=True)

    def outcome(self, repository: Repository, subject: Subject) -> Outcome:
        """For the repository's work tree as it is now."""
        state = [repository.git("rev-parse", "HEAD^{tree}"), repository.git("diff", "HEAD"), repr(subject)]
        state += [importlib.metadata.version("torch"), Path(__file__).read_text()]
        file = self._cache / f"{hashlib.sha256(json.dumps(state).encode()).hexdigest()[:32]}.json"
        if not file.exists():
            outcome = self._in_child(repository.root, repository.path_of(subject), subject)
            unfinished = file.with_suffix(f".{os.getpid()}")
            unfinished.write_text(json.dumps(asdict(outcome)))
            unfinished.replace(file)
        return Outcome(**json.loads(file.read_text()))

    def _in_child(self, root: Path, path: str, subject: Subject) -> Outcome:
        # Imported before the fork, so that each child starts at once.
        importlib.import_module("torch").set_num_threads(1)
        importlib.import_module("torchvision")
        context = multiprocessing.get_context("fork")
        ours, theirs = context.Pipe()
        child = context.Process(target=_answer, args=(theirs, root, path, subject))
        child.start()
        theirs.close()
        try:
            if not ours.poll(SECONDS):
                raise SystemExit(f"{path} did not finish in {SECONDS} s")
            outcome: Outcome = ours.recv()
            return outcome
        except EOFError:
            return Outcome("the interpreter crashed")
        finally:
            child.kill()
            child.join()
