"""Code that works only under the autocast that its project uses."""

from __future__ import annotations

import re
from typing import Any, Callable

import torch

from dgr_runner.errors.conditions import condition_of
from dgr_runner.loading.absent import mark_as_lacking
from dgr_runner.opaque import Model
from dgr_runner.recording.recorder import Recorder

USES_AUTOCAST = r"""autocast\((?![^)\n]*enabled=False)|precision["']?\s*[=:]\s*["']?(bf)?16"""
NAMES_HALF = re.compile(r"(?i:\b(b?float16|fp16|bf16|half[- ]precision)\b)|\bk?Half\b|torch\.half\b")
HALF_WORDS = ("float16", "bfloat16", "half")
MOST_FILES = 60


def _running() -> tuple[str, Any] | None:
    """By the names that every release has."""
    if torch.is_autocast_enabled():
        return "cuda", torch.get_autocast_gpu_dtype()
    return ("cpu", torch.get_autocast_cpu_dtype()) if torch.is_autocast_cpu_enabled() else None


def note_autocast(model: Model) -> None:
    """The project is calling it."""
    if running := _running():
        model.__dict__.setdefault("_dgr_autocast", running)


def as_the_project_would(recorder: Recorder, model: Model, call: Callable[[], Any]) -> Any:
    """Under its autocast only if it fails without: half precision is slow on a CPU, and too rough to compare."""
    kept = vars(model).get("_dgr_autocast") if model is not None else None
    if not kept:
        return call()
    steps, progress = len(recorder.steps), recorder.progress
    try:
        return call()
    except Exception:
        del recorder.steps[steps:]
        recorder.progress = progress
    with torch.autocast(*kept):
        return call()


def note_if_half_only(error: BaseException, recorder: Recorder) -> None:
    """A GPU's autocast does nothing on a CPU, and a model that is called without its script gets none."""
    if _running() or not NAMES_HALF.search(f"{error} {condition_of(error, HALF_WORDS)}"):
        return
    paths = [*recorder.importer.loaded[:MOST_FILES], *recorder.job["related"][:MOST_FILES]]
    if any(re.search(USES_AUTOCAST, recorder.project.source(path)) for path in paths):
        mark_as_lacking(error, "it needs half precision, which the project's autocast gives it on a GPU")
