"""Keras 2 has AutoGraph rewrite a layer's `call` into another file, whose lines and errors are not the project's."""

from __future__ import annotations

from typing import Any

from dgr_runner import patches
from dgr_runner.adapters.keras.library import engine
from dgr_runner.opaque import Function


def convert_only_where_needed() -> None:
    patches.wrap(engine.compat.v2.__internal__.autograph, "tf_convert", _lazily)


def _lazily(convert: Function) -> Function:
    def converted(function: Function, *settings: object, **named: object) -> Function:
        def call(*args: object, **kwargs: object) -> Any:
            try:
                return function(*args, **kwargs)
            except engine.errors.OperatorNotAllowedInGraphError:  # it branches or loops on a tensor
                pass
            return convert(function, *settings, **named)(*args, **kwargs)

        return call

    return converted
