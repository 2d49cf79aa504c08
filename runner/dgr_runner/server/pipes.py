"""Waiting for pipes, which `select` cannot do on Windows."""

from __future__ import annotations

import select
import sys
import time

if sys.platform == "win32":
    import _winapi
    import msvcrt

    def _has_news(descriptor: int) -> bool:
        try:
            return _winapi.PeekNamedPipe(msvcrt.get_osfhandle(descriptor))[0] > 0
        except OSError:  # the other end has closed, which a read will tell
            return True

    def readable(descriptors: list[int], timeout: float | None) -> list[int]:
        if not (ready := list(filter(_has_news, descriptors))):
            time.sleep(0.01)
        return ready

    def becomes_writable(descriptor: int, timeout: float) -> bool:
        return True

else:

    def readable(descriptors: list[int], timeout: float | None) -> list[int]:
        return select.select(descriptors, [], [], timeout)[0]

    def becomes_writable(descriptor: int, timeout: float) -> bool:
        return bool(select.select([], [descriptor], [], timeout)[1])
