"""Stands in for an absent file of tokens, so that the project's own data code still cuts it into batches."""

from __future__ import annotations

import os
from typing import Any

from dgr_runner import patches
from dgr_runner.opaque import Library
from dgr_runner.recording.recorder import Recorder

TOKENS = 200_000


def replace_token_files(numpy: Library, recorder: Recorder) -> None:
    """A flat file of integers, which is how language models keep a corpus."""

    def tokens(file: object, dtype: object, settings: dict[str, Any]) -> Any:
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
        def __new__(cls, filename: object, dtype: object = "uint8", *args: object, **kwargs: object) -> Any:
            found = None if args[1:] else tokens(filename, dtype, {**dict(zip(["mode"], args)), **kwargs})
            return super().__new__(cls, filename, dtype, *args, **kwargs) if found is None else found

    def fromfile(file: object, dtype: object = float, *args: object, **kwargs: object) -> Any:
        found = tokens(file, dtype, kwargs)
        return real_fromfile(file, dtype, *args, **kwargs) if found is None else found

    patches.replace(numpy, "memmap", memmap)
    patches.replace(numpy, "fromfile", fromfile)
