"""Parameters and their annotations."""

from __future__ import annotations

import inspect
import keyword
import sys
import typing
from typing import Any

from dgr_runner.loading.absent import Absent

GATHERING = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)


def signature_of(target: Any) -> inspect.Signature:
    """From Python 3.14, an annotation is evaluated only when it is read, and may name what does not exist.

    They are then all left as text, as under `from __future__ import annotations`.
    """
    try:
        return inspect.signature(target)
    except Exception:
        if sys.version_info >= (3, 14):
            import annotationlib

            return inspect.signature(target, annotation_format=annotationlib.Format.STRING)
        raise


def _all_parameters(target: Any) -> list[inspect.Parameter]:
    try:
        return list(signature_of(target).parameters.values())
    except (TypeError, ValueError):
        return []


def parameters_of(target: object) -> dict[str, inspect.Parameter]:
    """Its named parameters; nothing where Python cannot tell."""
    return {parameter.name: parameter for parameter in _all_parameters(target) if parameter.kind not in GATHERING}


def required(target: object) -> list[inspect.Parameter]:
    return [parameter for parameter in parameters_of(target).values() if parameter.default is parameter.empty]


def gathers(target: object) -> bool:
    """Whether it takes `*args` or `**kwargs`."""
    return any(parameter.kind in GATHERING for parameter in _all_parameters(target))


def keywords_name(target: object) -> str | None:
    """What it calls its `**kwargs`."""
    return next((p.name for p in _all_parameters(target) if p.kind is p.VAR_KEYWORD), None)


def is_name(text: str) -> bool:
    return text.isidentifier() and not keyword.iskeyword(text)


def inherited_parameters(target: object) -> dict[str, inspect.Parameter]:
    """Those of the constructors above, which a class may be passing its `**kwargs` to."""
    found: dict[str, inspect.Parameter] = {}
    constructors = [vars(cls)["__init__"] for cls in getattr(target, "__mro__", ())[:-1] if "__init__" in vars(cls)]
    for below, above in zip(constructors, constructors[1:]):
        if not gathers(below):
            break
        found = {**dict(list(parameters_of(above).items())[1:]), **found}
    return found


def annotation_text(parameter: inspect.Parameter) -> str:
    annotation = parameter.annotation
    if annotation is parameter.empty:
        return ""
    return annotation.__name__ if type(annotation) is type else str(annotation)


def alternatives(annotation: object, owner: object) -> list[Any]:
    """The types that an annotation allows, apart from None."""
    annotation = getattr(annotation, "__forward_arg__", annotation) if not isinstance(annotation, Absent) else None
    if isinstance(annotation, str):
        try:
            annotation = eval(annotation, {**vars(typing), **vars(sys.modules[owner.__module__])})
        except Exception:
            return []
    if annotation in (None, type(None), Any, inspect.Parameter.empty) or isinstance(annotation, (str, Absent)):
        return []
    origin = typing.get_origin(annotation)
    if origin is typing.Union or getattr(origin, "__name__", "") == "UnionType":
        return [found for part in typing.get_args(annotation) for found in alternatives(part, owner)]
    return alternatives(typing.get_args(annotation)[0], owner) if origin is typing.Annotated else [annotation]
