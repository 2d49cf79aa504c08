"""The overrides, such as `experiment=wide`, under which Hydra composes the files that a change concerns."""

from __future__ import annotations

import glob
import os
import posixpath
from typing import Any

from dgr_runner.protocol import Build
from dgr_runner.recording.recorder import Recorder

MOST_FILES = 400
MOST_EXPERIMENTS_READ = 20  # each takes Hydra a pass over its defaults lists
MOST_EXPERIMENTS_RUN = 2  # besides those that a changed file needs
MOST_BUILDS = 8
SUFFIX = ".yaml"
# For a configuration that names a plugin which is not installed. No model depends on these.
WITHOUT_PLUGINS = [
    *("hydra/hydra_logging=default", "hydra/job_logging=default"),
    *("hydra/launcher=basic", "hydra/sweeper=basic"),
]


class Choices:
    """An option is a file's path in the configuration folder, without its suffix: `experiment/wide`."""

    def __init__(self, loader: Any, name: str | None, folder: str, recorder: Recorder) -> None:
        self._loader = loader
        self._name = name
        self._folder = folder
        self._project = recorder.project
        self._job = recorder.job

    def exists(self, override: str) -> bool:
        return bool(self._text(_option_of(override)))

    def is_stated(self, override: str) -> bool:
        """An experiment is a whole run. Another model with the default data is a pairing of our own."""
        return not override.startswith("+") and self._is_global(_option_of(override))

    def required(self, chosen: list[str]) -> list[str]:
        """An option for each group that the defaults list leaves at `???`, unless `chosen` settles it."""
        import yaml

        text = self._text((self._name or "").removesuffix(SUFFIX))
        if "???" not in text or self._selected_by(chosen) is not None:
            return []
        entries = [entry for entry in yaml.safe_load(text).get("defaults", []) if isinstance(entry, dict)]
        groups = [group for entry in entries for group, option in entry.items() if option == "???"]
        return [
            f"{group}={option}"
            for group in groups
            if not any(override.startswith(f"{group}=") for override in chosen)
            for option in self._loader.get_group_options(group.partition("@")[0])[:1]
        ]

    def other_builds(self) -> list[Build]:
        build, watch = self._job["build"], self._job["watch"]
        if "hydra" in build:
            return []
        files = sorted(glob.glob(os.path.join(glob.escape(self._folder), "*", "**", f"*{SUFFIX}"), recursive=True))
        options = [os.path.relpath(file, self._folder).removesuffix(SUFFIX) for file in files]
        options = [option for option in options if not option.startswith("hydra/")]
        changed = [option for option in options if self._path(option) in watch]
        targets = [f"{self._project.module_name(path)[1]}." for path in watch if path.endswith(".py")]
        naming = [option for option in options[:MOST_FILES] if any(name in self._text(option) for name in targets)]
        usual = self._selected_by(self.required([])) or set()
        experiments = [
            option for option in options[:MOST_FILES] if option.startswith("exp") and self._is_global(option)
        ]
        known = dict(filter(None, map(self._choice, experiments[:MOST_EXPERIMENTS_READ])))

        wanted: dict[str, set[str]] = {}
        for option in [*changed, *naming]:
            if len(wanted) < MOST_BUILDS and option not in usual.union(*wanted.values()):
                through = next((choice for choice in known.items() if option in choice[1]), None)
                wanted.update(filter(None, [through or self._choice(option)]))
        concerned = [override for override, selected in known.items() if selected.intersection([*changed, *naming])]
        decisive = [*wanted, *[override for override in concerned if override not in wanted][:MOST_EXPERIMENTS_RUN]]
        return [{**build, "hydra": [override], "decisive": True} for override in decisive[:MOST_BUILDS]]

    def _choice(self, option: str) -> tuple[str, set[str]] | None:
        """The override that selects an option, and all that is then selected."""
        parts = option.split("/")
        # `experiment/vision/wide` may be an option of `experiment` or of `experiment/vision`.
        plain = [f"{'/'.join(parts[:n])}={'/'.join(parts[n:])}" for n in range(len(parts) - 1, 0, -1)]
        for override in [*plain, *(f"+{each}" for each in plain)]:
            selected = self._selected_by([*self.required([override]), override])
            if selected and option in selected:
                return override, selected
        return None

    def _selected_by(self, overrides: list[str]) -> set[str] | None:
        from hydra.errors import MissingConfigException
        from hydra.types import RunMode

        for extra in ([], WITHOUT_PLUGINS):
            try:
                defaults = self._loader.compute_defaults_list(self._name, [*overrides, *extra], RunMode.RUN).defaults
                return {posixpath.normpath(default.config_path).removesuffix(SUFFIX) for default in defaults}
            except MissingConfigException:
                continue
            except Exception:
                break
        return None

    def _path(self, option: str) -> str:
        return self._project.relative(os.path.join(self._folder, option.removesuffix(SUFFIX) + SUFFIX)) or ""

    def _text(self, option: str) -> str:
        return self._project.source(self._path(option))

    def _is_global(self, option: str) -> bool:
        return "@package _global_" in self._text(option)


def _option_of(override: str) -> str:
    return override.lstrip("+").replace("=", "/")
