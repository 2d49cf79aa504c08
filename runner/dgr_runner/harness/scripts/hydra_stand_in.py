"""Stands in for Hydra and OmegaConf where they are not installed."""

from __future__ import annotations

import functools
import importlib
import os
import pkgutil
from types import SimpleNamespace
from typing import Any, Callable

from dgr_runner.loading.absent import Absent
from dgr_runner.loading.libraries import Libraries, file_of
from dgr_runner.recipes import config_files
from dgr_runner.sandbox.guards import Refused


class _Package(SimpleNamespace):
    def __getattr__(self, name: str) -> Absent:
        return Absent(Refused(f"it needs `{name}` of Hydra or OmegaConf, which is not installed"))


def replace_hydra(libraries: Libraries) -> None:
    tools = {
        "instantiate": lambda config, *args, **kwargs: config_files.instantiate(_plain(config), *args, **kwargs),
        "get_class": pkgutil.resolve_name,
        "get_original_cwd": os.getcwd,
        "to_absolute_path": os.path.abspath,
    }
    libraries.replace("hydra", _Package(main=_main, utils=_Package(**tools), **tools))
    if not file_of("omegaconf"):
        functions = _Package(
            load=lambda path: config_files.read_config(os.fspath(path)),
            create=lambda config=None: config_files.sections(config or {}),
            merge=lambda *configs: functools.reduce(config_files.merged, configs),
            to_container=lambda config, **_: config,
            to_yaml=lambda config, **_: str(config),
            from_cli=config_files.Section,
        )
        libraries.replace("omegaconf", _Package(OmegaConf=functions, DictConfig=config_files.Section, ListConfig=list))


def _plain(config: object) -> Any:
    if not type(config).__module__.startswith("omegaconf"):
        return config
    return importlib.import_module("omegaconf").OmegaConf.to_container(config, resolve=True)


def _main(config_path: str | None = None, config_name: str = "config", **_: object) -> Callable[[Any], Any]:
    def decorate(function: Any) -> Any:
        def run() -> Any:
            folder = os.path.join(os.path.dirname(function.__code__.co_filename), config_path or "")
            name = config_name if config_name.endswith((".yaml", ".yml")) else f"{config_name}.yaml"
            config = config_files.read_config(os.path.normpath(os.path.join(folder, name)))
            if file_of("omegaconf"):
                config = importlib.import_module("omegaconf").OmegaConf.create(config_files.plain(config))
            return function(config)

        return run

    return decorate
