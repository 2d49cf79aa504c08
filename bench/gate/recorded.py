"""A language model's recorded answers to a case, given again in order by a server on loopback."""

from __future__ import annotations

import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

ANSWERS = Path(__file__).resolve().parents[1] / "answers"


@contextmanager
def reviewing(case: str) -> Iterator[list[str]]:
    """Gives the flags for a review by that server."""
    answers = [file.read_text() for file in sorted((ANSWERS / case).glob("*.txt"))]

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            self.rfile.read(int(self.headers["content-length"]))
            self.send_response(200 if answers else 410)
            self.send_header("content-type", "application/json")
            self.end_headers()
            choices = [{"message": {"content": answers.pop(0)}}] if answers else []
            self.wfile.write(json.dumps({"choices": choices}).encode())

        def log_message(self, *_: object) -> None:
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield ["--llm-review", "--llm-model", case, "--llm-url", f"http://127.0.0.1:{server.server_port}/v1"]
        finally:
            server.shutdown()
