"""Pretrained models without their weights, which no shape depends on."""

from __future__ import annotations

import importlib
import re
from typing import Any

import torch

from dgr_runner import patches
from dgr_runner.loading.libraries import Libraries
from dgr_runner.recipes.shrinking import make_shallow
from dgr_runner.recording.recorder import Recorder
from dgr_runner.sandbox.guards import Refused


class _NoWeights(dict[str, Any]):
    pass


def skip_pretrained_weights(libraries: Libraries, recorder: Recorder) -> None:
    real_load = torch.nn.Module.load_state_dict

    def load(module: object, state_dict: object, *args: object, **kwargs: object) -> Any:
        if isinstance(state_dict, _NoWeights):
            return torch.nn.modules.module._IncompatibleKeys([], [])
        return real_load(module, state_dict, *args, **kwargs)

    def nothing(*_: object, **__: object) -> _NoWeights:
        return _NoWeights()

    patches.replace(torch.nn.Module, "load_state_dict", load)
    libraries.patch("torchvision.models._api", lambda api: patches.replace(api.WeightsEnum, "get_state_dict", nothing))
    libraries.patch("timm.models._builder", lambda builder: patches.replace(builder, "load_pretrained", nothing))
    hub = _Hub(recorder)
    libraries.patch("transformers.modeling_utils", lambda module: hub.replace(module.PreTrainedModel))
    libraries.patch("transformers.models.auto.modeling_auto", hub.replace_auto_classes)


class _Hub:
    """`from_pretrained` builds from the checkpoint's configuration, where this machine can know it."""

    def __init__(self, recorder: Recorder) -> None:
        self._recorder = recorder

    def replace_auto_classes(self, module: object) -> None:
        for name, cls in vars(module).items():
            if name.startswith("AutoModel") and isinstance(cls, type):
                self.replace(cls)

    def replace(self, base: Any) -> None:
        def from_pretrained(cls: Any, pretrained_model_name_or_path: Any, *args: Any, **settings: Any) -> Any:
            config = settings.get("config")
            if not hasattr(config, "model_type"):
                config = self._config(str(pretrained_model_name_or_path), getattr(cls, "config_class", None))
                for name in [name for name in settings if hasattr(config, name) and "dtype" not in name]:
                    setattr(config, name, settings[name])
            # The weights of a library's model count against the budget too, and the project's own class counts itself.
            is_foreign = self._recorder.project.symbol(cls) is None
            self._recorder.building += is_foreign
            try:
                return (cls.from_config(config) if hasattr(cls, "from_config") else cls(config, *args)).eval()
            finally:
                self._recorder.building -= is_foreign

        patches.replace(base, "from_pretrained", classmethod(from_pretrained))

    def _config(self, checkpoint: str, declared: Any) -> Any:
        library = importlib.import_module("transformers")
        try:
            return library.AutoConfig.from_pretrained(checkpoint, local_files_only=True)
        except (OSError, ValueError):
            name = checkpoint.rpartition("/")[2]
        kinds = sorted((kind for kind in library.CONFIG_MAPPING.keys() if kind in name.lower()), key=len)  # noqa: SIM118
        # A configuration class documents the one checkpoint whose sizes are its defaults.
        for cls in [declared] if declared else [library.CONFIG_MAPPING[kind] for kind in kinds[-2:]]:
            if re.search(rf"[/\[]{re.escape(name)}[\])]", cls.__doc__ or ""):
                self._recorder.guessed = True
                config = cls()
                make_shallow(config)
                return config
        raise Refused(f"it needs the configuration of `{checkpoint}`, which is not on this machine")
