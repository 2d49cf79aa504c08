"""Compiled modules, kept by the content of all that went into them, so that no edit can meet stale code."""

from __future__ import annotations

import _imp
import contextlib
import hashlib
import marshal
import os
import sys
from types import CodeType
from typing import Callable

FORMAT_VERSION = 2
DIGEST_SIZE = 32


class BytecodeCache:
    def __init__(self, folder: str, rewriters: list[str]) -> None:
        self._folder = folder
        stamp = hashlib.sha256(f"{FORMAT_VERSION} {sys.version}".encode())
        for filename in rewriters:
            with open(filename, "rb") as file:
                stamp.update(file.read())
        self._stamp = stamp.digest()

    def get(self, key: bytes, filename: str, compile_anew: Callable[[], CodeType]) -> CodeType:
        entry = os.path.join(self._folder, hashlib.sha256(self._stamp + key).hexdigest())
        with contextlib.suppress(OSError), open(entry, "rb") as file:
            checksum, payload = file.read(DIGEST_SIZE), file.read()
            if hashlib.sha256(payload).digest() == checksum:
                cached: CodeType = marshal.loads(payload)
                vars(_imp)["_fix_co_filename"](cached, filename)
                return cached
        code = compile_anew()
        payload = marshal.dumps(code)
        with contextlib.suppress(OSError):
            with open(f"{entry}.{os.getpid()}", "wb") as output:
                output.write(hashlib.sha256(payload).digest() + payload)
            os.replace(f"{entry}.{os.getpid()}", entry)
        return code
