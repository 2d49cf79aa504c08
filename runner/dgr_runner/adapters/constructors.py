"""Sees the project's model classes being defined and constructed, in any framework."""

from __future__ import annotations

import functools
import inspect
from typing import Any, Callable

from dgr_runner import patches
from dgr_runner.framework import AdjustArguments
from dgr_runner.loading.project import Project
from dgr_runner.opaque import Model
from dgr_runner.reading.signatures import signature_of
from dgr_runner.recording.outcome import note_failed_check
from dgr_runner.recording.recorder import Recorder, blame


def watch_subclasses(base: Any, project: Project, watch: Callable[[Any], None]) -> None:
    """Calls `watch` with each subclass that the project defines from now on."""
    own = vars(base).get("__init_subclass__")

    def init_subclass(cls: Any, /, **kwargs: Any) -> None:
        own.__func__(cls, **kwargs) if own else super(base, cls).__init_subclass__(**kwargs)
        if project.symbol(cls):
            watch(cls)

    patches.replace(base, "__init_subclass__", classmethod(init_subclass))


def watch_constructor(cls: Any, recorder: Recorder, adjust: AdjustArguments, built: Callable[[Any], None]) -> None:
    """`built` hears of each instance that was made outside any other model."""
    real = vars(cls).get("__init__")
    if not inspect.isfunction(real):
        return

    @functools.wraps(real)
    def construct(*args: Any, **kwargs: Any) -> None:
        outermost = not recorder.inside_model
        args, kwargs = adjust(cls, args, kwargs)
        recorder.building += 1
        try:
            real(*args, **kwargs)
        except Exception as error:
            note_failed_check(error)
            if outermost:
                blame(error).phase, blame(error).model = "build", args[0]
            raise
        finally:
            recorder.building -= 1
        if outermost:
            built(args[0])

    vars(construct)["__signature__"] = signature_of(real)  # `getfullargspec` does not look through a wrapper
    patches.replace(cls, "__init__", construct)


def register(recorder: Recorder, model: Model, parts: list[Any], counts: bool = True) -> None:
    """A model takes the place of those that it is made of. Unless it `counts`, that place stays empty."""
    inside = set(map(id, [model, *parts]))
    recorder.models[:] = [known for known in recorder.models if id(known) not in inside]
    if counts and not recorder.importer.importing:
        recorder.models.append(model)


def classes_run_by(cls: type, method: str) -> tuple[type, ...]:
    """The class, and those above it up to the one whose method it uses."""
    provider = next((index for index, base in enumerate(cls.__mro__) if method in vars(base)), 0)
    return cls.__mro__[: provider + 1]
