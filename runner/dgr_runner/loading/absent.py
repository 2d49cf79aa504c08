"""Stands in for what a review cannot have, such as a package or a data set, until something really needs it."""

from __future__ import annotations

import inspect
from collections.abc import Iterator
from typing import Any, NoReturn

from dgr_runner.sandbox.guards import Refused


class Unavailable(Exception):
    """Something needed the value of an `Absent`."""

    def __init__(self, cause: BaseException) -> None:
        super().__init__(str(cause))
        self.cause = cause


class Interrupted(BaseException):
    """Ends a statement that would train or run a model while its file is imported."""


class Absent:
    """Absorbs calls and look-ups, and remembers the error that left it in place of a real value."""

    last_used: BaseException | None = None

    def __init__(self, cause: BaseException) -> None:
        self.__dict__["_cause"] = cause

    def _absorb(self, *_: Any) -> Absent:
        Absent.last_used = cause_of(self)
        return self

    def _refuse(self, *_: Any) -> NoReturn:
        raise Unavailable(cause_of(self))

    def __getattr__(self, name: str) -> Absent:
        if name.startswith("__") and name != "__version__":
            raise AttributeError(name)
        return self._absorb()

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if len(args) == 1 and not kwargs and (inspect.isfunction(args[0]) or inspect.isclass(args[0])):
            return args[0]  # as a decorator
        return self._absorb()

    def __mro_entries__(self, bases: tuple[Any, ...]) -> tuple[type, ...]:
        return (type("AbsentBase", (), {"_dgr_absent": cause_of(self), "__init__": self._refuse}),)

    def made_up_items(self) -> Iterator[Any] | None:
        """An adapter replaces this, to feed a training loop."""
        return None

    def __iter__(self) -> Iterator[Any]:
        return self.made_up_items() or self._refuse()

    def __bool__(self) -> bool:
        return False

    def __exit__(self, *_: Any) -> None:
        return None

    def __format__(self, specification: str) -> str:
        return "Absent"

    __getitem__ = __setitem__ = __enter__ = __or__ = __ror__ = _absorb
    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = __truediv__ = __floordiv__ = _absorb
    __len__ = __int__ = __index__ = __float__ = __fspath__ = __lt__ = __gt__ = __le__ = __ge__ = _refuse


def cause_of(absent: Absent) -> BaseException:
    cause: BaseException = absent.__dict__["_cause"]
    return cause


def root_cause(error: BaseException) -> BaseException:
    """The error that is really to blame, where `error` only tripped over an `Absent`."""
    for _ in range(20):
        if isinstance(error, Unavailable):
            error = error.cause
        elif "Absent" in str(error) and Absent.last_used not in (None, error):
            error = Absent.last_used or error
        elif given := _given_to_library(error):
            error = given
        else:
            break
    return error


def _given_to_library(error: BaseException) -> BaseException | None:
    """The cause of an `Absent` that the library function which raised was working on."""
    traceback = error.__traceback__
    while traceback and traceback.tb_next:
        traceback = traceback.tb_next
    if not traceback or "site-packages" not in traceback.tb_frame.f_code.co_filename:
        return None
    values = traceback.tb_frame.f_locals.values()
    parts = (part for value in values for part in (value[:8] if type(value) in (tuple, list) else [value]))
    return next((cause_of(part) for part in parts if type(part) is Absent), None)


def what_is_lacking(error: BaseException) -> str | None:
    """Why this machine cannot run the code, or nothing if the fault may be the code's own."""
    seen: BaseException | None = error
    for _ in range(10):
        if seen is None:
            break
        if reason := _lack(seen):
            return reason
        seen = seen.__cause__ or (None if seen.__suppress_context__ else seen.__context__)
    return None


def _lack(error: BaseException) -> str | None:
    text = (str(error).strip().splitlines() or [""])[0]
    if isinstance(error, Refused):
        return text
    if getattr(error, "_dgr_own", False):
        return None
    if "StandIn" in text:
        return "it needs a part that the repository does not show"
    if isinstance(error, ModuleNotFoundError):
        return f"the package `{error.name}` is not installed" if error.name else text
    if isinstance(error, FileNotFoundError):
        return f"the file `{error.filename}` is missing" if error.filename else f"a file is missing: {text}"
    if isinstance(error, Interrupted):
        return "it needs a value that its file computes by running a model at import"
    if isinstance(error, SystemExit):
        return f"it exits ({error.code})"
    if isinstance(error, MemoryError) or "out of memory" in text or "can't allocate memory" in text:
        return "it ran out of memory"
    if isinstance(error, (OSError, EOFError, ImportError)):
        return f"{type(error).__name__}: {text}"
    if any(word in text for word in ("CUDA enabled", "NVIDIA driver", "No CUDA GPUs", "CUDA is not available")):
        return "it needs a GPU"
    if "process group" in text.lower():
        return "it needs a distributed process group"
    return None
