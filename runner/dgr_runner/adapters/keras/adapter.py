"""Creates the adapter for Keras, once the backend has been chosen."""

from __future__ import annotations

import os
from importlib import import_module

from dgr_runner.adapters.keras.backend import choose_backend, select_backend
from dgr_runner.adapters.keras.import_order import import_as_project_does
from dgr_runner.framework import Adapter
from dgr_runner.recording.recorder import Recorder


def create(recorder: Recorder) -> Adapter:
    os.environ["CUDA_VISIBLE_DEVICES"] = "-1"  # TensorFlow would take all of a GPU's memory
    select_backend(choose_backend(recorder.project, recorder.job))
    import_as_project_does(recorder.project, recorder.job["build"]["path"])
    adapter: Adapter = import_module("dgr_runner.adapters.keras.models").KerasAdapter(recorder)
    return adapter
