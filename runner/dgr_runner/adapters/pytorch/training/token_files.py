"""Stands in for an absent file of tokens, so that the project's own data code still cuts it into batches."""

from __future__ import annotations

import os
from typing import Any

from dgr_runner.recording.recorder import Recorder

TOKENS = 200_000


def replace_token_files(numpy: Any, recorder: Recorder) -> None:
    """A flat file of integers, which is how language models keep a corpus."""

    def tokens(file: Any, dtype: Any, settings: dict[str, Any]) -> Any:
        is_absent = isinstance(file, (str, os.PathLike)) and not os.path.exists(file)
        if (
            not is_absent
            or "shape" in settings
            or "w" in settings.get("mode", "r")
            or numpy.dtype(dtype).kind not in "iu"
        ):
            return None
        recorder.guessed = True
        return numpy.random.default_rng(0).integers(1, 8, TOKENS).astype(dtype)

    real_fromfile = numpy.fromfile

    class memmap(numpy.memmap):
        def __new__(cls, filename: Any, dtype: Any = "uint8", *args: Any, **kwargs: Any) -> Any:
            found = None if args[1:] else tokens(filename, dtype, {**dict(zip(["mode"], args)), **kwargs})
            return super().__new__(cls, filename, dtype, *args, **kwargs) if found is None else found

    def fromfile(file: Any, dtype: Any = float, *args: Any, **kwargs: Any) -> Any:
        found = tokens(file, dtype, kwargs)
        return real_fromfile(file, dtype, *args, **kwargs) if found is None else found

    numpy.memmap, numpy.fromfile = memmap, fromfile
