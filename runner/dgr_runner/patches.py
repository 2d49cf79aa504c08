"""Every change that the runner makes to a module or a class, in the order that they were made.

What they change belongs to the process, and so does this record. Audit hooks are not in it: Python cannot remove one.
"""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from typing import Any, Callable

Owner = Any  # a module or a class
_MISSING = object()
_undoing = contextlib.ExitStack()


def replace(owner: Owner, name: str, value: object) -> None:
    # The owner's own entry, so that a descriptor comes back as it was and an inherited attribute stays inherited.
    before = vars(owner).get(name, _MISSING)
    setattr(owner, name, value)
    _undoing.callback(lambda: delattr(owner, name) if before is _MISSING else setattr(owner, name, before))


def wrap(owner: Owner, name: str, wrapper: Callable[[Any], object]) -> None:
    """Replaces an attribute with what `wrapper` makes of it."""
    replace(owner, name, wrapper(getattr(owner, name)))


def replace_item(mapping: dict[str, Any], key: str, value: object) -> None:
    before = mapping.get(key, _MISSING)
    mapping[key] = value
    _undoing.callback(lambda: mapping.pop(key, None) if before is _MISSING else mapping.update({key: before}))


def replace_class(module: object, cls: type) -> None:
    """Past the module's own `__setattr__`, which a lazy one uses to load itself."""
    before = type(module)
    assign = vars(object)["__class__"].__set__  # `object.__setattr__` refuses a module whose type is native code
    assign(module, cls)
    _undoing.callback(assign, module, before)


def prepend(items: list[Any], item: object) -> None:
    items.insert(0, item)
    _undoing.callback(items.remove, item)


def enter(context: contextlib.AbstractContextManager[object]) -> None:
    """Stays inside one of a framework's own hooks."""
    _undoing.enter_context(context)


@contextlib.contextmanager
def during(owner: Owner, name: str, value: object) -> Iterator[None]:
    """A replacement that ends with the block."""
    before = vars(owner).get(name, _MISSING)
    setattr(owner, name, value)
    try:
        yield
    finally:
        delattr(owner, name) if before is _MISSING else setattr(owner, name, before)


def undo() -> None:
    """The latest first."""
    _undoing.close()
