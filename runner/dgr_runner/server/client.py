"""One review's connection to the zygote."""

from __future__ import annotations

import json
import os

from dgr_runner.protocol import VERSION, Answer, Request
from dgr_runner.server.pipes import becomes_writable

PATIENCE_SECONDS = 10


def take_descriptors(replies: int) -> tuple[int, int]:
    """Private copies of standard input and of `replies`. Models print and prompt, so they get neither."""
    private = os.dup(0), os.dup(replies)
    nothing = os.open(os.devnull, os.O_RDWR)
    os.dup2(nothing, 0)
    os.dup2(nothing, 1)
    if replies > 2:
        os.close(replies)
    return private


class Client:
    def __init__(self, requests: int, replies: int) -> None:
        self.requests = requests
        self.replies = replies
        self.environment: dict[str, str] | None = None
        self._unread = b""

    def receive(self) -> list[Request] | None:
        """The requests that have arrived whole; nothing once the client has left or sent something else."""
        try:
            chunk = os.read(self.requests, 1 << 20)
            *lines, self._unread = (self._unread + chunk).split(b"\n")
            requests = [json.loads(line) for line in lines]
        except BlockingIOError:
            return []
        except (OSError, ValueError):
            return None
        return requests if chunk and all(isinstance(request, dict) for request in requests) else None

    def send(self, request: Request, reply: Answer) -> bool:
        """False if the client has left or does not read, as when it is suspended."""
        line = json.dumps({**reply, "version": VERSION, "id": request.get("id")}, separators=(",", ":")) + "\n"
        unsent = memoryview(line.encode())
        try:
            while unsent and becomes_writable(self.replies, PATIENCE_SECONDS):
                unsent = unsent[os.write(self.replies, unsent) :]
        except OSError:
            return False
        return not unsent

    def close(self) -> None:
        for descriptor in {self.requests, self.replies}:
            os.close(descriptor)
