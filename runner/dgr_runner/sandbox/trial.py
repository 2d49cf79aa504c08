"""Runs the script on standard input in the sandbox and with nothing replaced, and says what it raised."""

from __future__ import annotations

import json
import os
import sys
import threading
import time
import traceback

from dgr_runner.sandbox.sandbox import Sandbox


def _stop_past(megabytes: int) -> None:
    if sys.platform == "win32":
        return
    import resource

    unit = 2**20 if sys.platform == "darwin" else 2**10
    while resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / unit <= megabytes:
        time.sleep(0.05)
    os._exit(1)


def main() -> None:
    path, scratch, megabytes, unconfined = sys.argv[1:]
    source, answer = sys.stdin.read(), os.dup(1)
    os.dup2(2, 1)  # models print
    sys.argv = [path]
    # Frameworks probe the machine while they load, in ways that the guards would refuse.
    for framework in ("torch", "jax"):
        if f"\nimport {framework}\n" in source:
            __import__(framework)
    if Sandbox(scratch, scratch, []).enter() == "none" and not unconfined:
        os._exit(0)
    threading.Thread(target=_stop_past, args=(int(megabytes),), daemon=True).start()
    try:
        exec(compile(source, path, "exec"), {"__name__": "__main__", "__file__": path})
    except Exception as error:
        frames = [
            {"path": os.path.relpath(frame.f_code.co_filename, os.path.dirname(path)), "line": line or 0}
            for frame, line in traceback.walk_tb(error.__traceback__)
        ]
        os.write(answer, json.dumps({"type": type(error).__name__, "frames": frames}).encode())
    os._exit(0)
