"""Finds a framework's adapter without importing the other frameworks."""

from __future__ import annotations

from importlib import import_module

from dgr_runner.framework import Adapter
from dgr_runner.recording.recorder import Recorder


def adapter_for(framework: str, recorder: Recorder) -> Adapter:
    adapter: Adapter = import_module(f"dgr_runner.adapters.{framework}.adapter").create(recorder)
    return adapter
