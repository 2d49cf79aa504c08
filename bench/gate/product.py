"""Starts dgr-hook as on a developer's machine, but without that developer's caches, settings or resident processes."""

from __future__ import annotations

import os
import shlex
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

CHECKOUT = shlex.join(["node", str(Path(__file__).resolve().parents[2] / "bin/dgr-hook.js")])


@contextmanager
def private_session(command: str) -> Iterator[None]:
    """Sets this process's own environment, since that is the one that score.py and history.py hand on."""
    with (
        tempfile.TemporaryDirectory(prefix="dgr-gate-", ignore_cleanup_errors=True) as folder,
        mock.patch.dict(os.environ, DGR_CACHE_DIR=f"{folder}/cache", XDG_RUNTIME_DIR=folder, XDG_CONFIG_HOME=folder),
    ):
        # With CI set no process stays resident, and each case would wait for the framework's import.
        os.environ.pop("CI", None)
        try:
            yield
        finally:
            subprocess.run([*shlex.split(command), "daemon", "stop"], cwd=folder, capture_output=True, check=False)
