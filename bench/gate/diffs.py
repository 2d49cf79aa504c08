"""A layer of files as what it changes in the files below it."""

from __future__ import annotations

import base64
import difflib
import io
import os
import subprocess
import tempfile
from pathlib import Path

from bench.gate.case import Files, GateError, write_files

# For each path, the hunks of a unified diff, or {"base64": the whole file} where it is not text.
Changes = dict[str, "str | dict[str, str]"]


def _lines(content: bytes) -> list[str]:
    # Only "\n" ends a line for git.
    return io.StringIO(content.decode(), newline="\n").readlines()


def _change(old: bytes, new: bytes) -> str | dict[str, str]:
    try:
        lines = list(difflib.unified_diff(_lines(old), _lines(new)))[2:]
    except UnicodeDecodeError:
        return {"base64": base64.b64encode(new).decode()}
    return "".join(line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in lines)


def changes_of(below: Files, layer: Files) -> Changes:
    return {path: _change(below.get(path, b""), content) for path, content in layer.items()}


def layer_of(below: Files, changes: Changes) -> Files:
    starts = {
        path: below.get(path, b"") if isinstance(change, str) else base64.b64decode(change["base64"])
        for path, change in changes.items()
    }
    patch = "".join(
        f"--- a/{path}\t\n+++ b/{path}\t\n{change}"
        for path, change in changes.items()
        if change and isinstance(change, str)
    )
    if not patch:
        return starts
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        write_files(starts, folder)
        # No surrounding repository or setting of the user's may change what git writes.
        environment = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1", "GIT_DIR": os.devnull}
        command = ["git", "apply", "--whitespace=nowarn"]
        done = subprocess.run(command, input=patch.encode(), cwd=folder, env=environment, capture_output=True)
        if done.returncode != 0:
            raise GateError(done.stderr.decode().strip())
        return {path: (folder / path).read_bytes() for path in changes}
