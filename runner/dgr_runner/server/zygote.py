"""Answers requests. It holds frameworks and never a project's code, so every job starts from the same state."""

from __future__ import annotations

import gc
import json
import os
import select
import signal
import sys
import time
from typing import Any

from dgr_runner.protocol import VERSION
from dgr_runner.server.child import Child
from dgr_runner.server.preload import Preloader, prepare_environment

POLL_SECONDS = 0.05


class Zygote:
    def __init__(self, requests: int, replies: int) -> None:
        self._requests = requests
        self._replies = replies
        self._unread = b""
        self._children: dict[int, Child] = {}
        self._preloader = Preloader()

    def serve(self) -> None:
        """Returns when the requests end, and takes running jobs with it."""
        prepare_environment()
        signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
        try:
            while self._turn():
                pass
        finally:
            for child in self._children.values():
                child.end()

    def _turn(self) -> bool:
        ready, _, _ = select.select([self._requests, *self._children], [], [], POLL_SECONDS if self._children else None)
        for pipe, child in list(self._children.items()):
            reply = child.receive() if pipe in ready else child.enforce_limits()
            if reply is not None:
                del self._children[pipe]
                self._finish(child, reply)
        if self._requests not in ready:
            return True
        chunk = os.read(self._requests, 1 << 20)
        *lines, self._unread = (self._unread + chunk).split(b"\n")
        for line in lines:
            self._start(json.loads(line))
        return bool(chunk)

    def _start(self, request: dict[str, Any]) -> None:
        if request.get("version") != VERSION:
            self._send(request, {"fault": f"this runner speaks version {VERSION} of the protocol"})
        elif "preload" in request:
            self._preload(request["preload"])
        else:
            child = Child(request, self._preloader, [self._requests, self._replies, *self._children])
            self._children[child.pipe] = child

    def _finish(self, child: Child, reply: dict[str, Any]) -> None:
        if "preload" in reply:
            self._preload(reply["preload"])
            self._start(child.request)
        else:
            self._send(child.request, reply)

    def _preload(self, module: str) -> None:
        started = time.monotonic()
        gc.disable()  # collecting while thousands of modules load finds nothing, and slowly
        self._preloader.load(module)
        gc.freeze()  # and a collection in a child would copy every page of them
        gc.enable()
        for child in self._children.values():
            child.deadline += time.monotonic() - started

    def _send(self, request: dict[str, Any], reply: dict[str, Any]) -> None:
        line = json.dumps({**reply, "version": VERSION, "id": request.get("id")}, separators=(",", ":")) + "\n"
        with open(self._replies, "wb", closefd=False) as stream:
            stream.write(line.encode())
