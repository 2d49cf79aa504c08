"""Calls what is no `forward`: a model's other methods, and functions."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, Callable

import torch

from dgr_runner.adapters.pytorch.autocast import as_the_project_would
from dgr_runner.adapters.pytorch.modules import ModuleWatcher
from dgr_runner.adapters.pytorch.placement import Placement
from dgr_runner.adapters.pytorch.tensors import set_mode, untraced
from dgr_runner.opaque import Args, Function, Inputs, Kwargs, Model
from dgr_runner.protocol import Probed
from dgr_runner.recording.recorder import Recorder

LARGEST_COPIED_BUFFER = 100_000
LIBRARY_NAMES = {"torch", "F", "nn", "einsum", "rearrange", "pad_sequence"}
# Those of a tensor's methods that strings, lists, paths and NumPy's arrays do not have.
TENSOR_WORDS = {
    "unsqueeze",
    "permute",
    "masked_fill",
    "softmax",
    "contiguous",
    "detach",
    "dim",
    "clamp",
    "topk",
    "chunk",
}


class PyTorchInvoker:
    def __init__(
        self,
        recorder: Recorder,
        modules: ModuleWatcher,
        placement: Placement,
        prepare: Callable[[Model, Inputs], Inputs],
        call_model: Callable[[Model, Args, Kwargs, bool], Any],
        record: Callable[[Model, Callable[[], Any]], Probed],
    ) -> None:
        self._record = record
        self._recorder = recorder
        self._modules = modules
        self._placement = placement
        self._prepare = prepare
        self._call_model = call_model

    def parts(self, model: Model) -> dict[str, Model]:
        return dict(torch.nn.Module.named_modules(model)) if model is not None else {}

    def works_on_tensors(self, words: set[str]) -> bool:
        return bool(words & (LIBRARY_NAMES | TENSOR_WORDS))

    @contextmanager
    def keeping_tensors(self, model: Model) -> Iterator[None]:
        with untraced():
            held = [
                t for part in self.parts(model).values() for t in (*part._parameters.values(), *part._buffers.values())
            ]
            tensors = [t for t in held if t is not None and t.is_leaf and not torch.nn.parameter.is_lazy(t)]
            # A buffer may be a position in a cache.
            is_copied = [not t.requires_grad and not t.is_meta and t.numel() <= LARGEST_COPIED_BUFFER for t in tensors]
            saved = [
                (t, t.data.clone() if copied else t.data, t.requires_grad) for t, copied in zip(tensors, is_copied)
            ]
        try:
            yield
        finally:
            with untraced():
                for tensor, data, requires_grad in saved:
                    if tensor.is_leaf and tensor.device == data.device:
                        tensor.requires_grad = False
                        tensor.data = data
                        tensor.requires_grad = requires_grad

    def behaviour_of(self, model: Model, make: Callable[[], Any]) -> Probed:
        return self._record(model, make)

    def invoke(self, model: Model, function: Function, args: Args, kwargs: Kwargs, training: bool) -> Any:
        name = getattr(function, "__name__", "")
        if model is not None and function == model.forward:
            return self._call_model(model, args, kwargs, training)
        self._modules.capturing = False
        if model is not None:
            set_mode(model, training)
            args, kwargs = self._prepare(model, (args, kwargs))
        is_step = name == "training_step" and getattr(model, "automatic_optimization", False)
        if hasattr(model, "automatic_optimization"):  # Lightning logs through its trainer
            model.__dict__.update(log=lambda *_, **__: None, log_dict=lambda *_, **__: None)
        self._placement.new_call()
        self._modules.mark_inputs(args, kwargs)
        self._recorder.calling += 1
        try:
            with torch.set_grad_enabled(training):
                result = as_the_project_would(self._recorder, model, lambda: function(*args, **kwargs))
                loss = result.get("loss") if isinstance(result, Mapping) else result
                if is_step and isinstance(loss, torch.Tensor):
                    loss.backward()
        except Exception as error:
            self._placement.note_failure(error)
            raise
        finally:
            self._recorder.calling -= 1
        return result
