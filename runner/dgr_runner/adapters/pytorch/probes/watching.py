"""What probes are told while code runs, and where they write what they find."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from dgr_runner.adapters.pytorch.probes.source import Source
from dgr_runner.adapters.pytorch.tensors import tensors_in
from dgr_runner.opaque import Args, Kwargs, Model, Optimizer, Tensor
from dgr_runner.protocol import Hint, Observation, Probed, Site, Unfinished

MOST_SITES = 12
MOST_NAMES = 3


@dataclass
class Operation:
    name: str  # without the underscores around it
    args: Args
    kwargs: Kwargs
    operands: list[Tensor]
    result: Tensor
    site: Site | None
    module: Model  # the innermost one that is running

    @property
    def outputs(self) -> list[Any]:
        return tensors_in(self.result, 2)

    @property
    def built(self) -> Site | None:
        """Where the framework's layer that does this was made."""
        is_layer = self.module is not None and type(self.module).__module__.startswith("torch.")
        return vars(self.module).get("_dgr_built") if is_layer else None

    def argument(self, position: int, name: str, default: object = None) -> Any:
        return self.args[position] if position < len(self.args) else self.kwargs.get(name, default)


class Log:
    def __init__(self, source: Source) -> None:
        self.source = source
        self._observations: dict[tuple[str, str], Observation] = {}
        self._sound: dict[str, None] = {}
        self._unfinished: list[Unfinished] = []

    def report(
        self,
        rule: str,
        subject: str,
        message: str,
        sites: Iterable[Site | None],
        requires: str | None = None,
        alone: bool = True,
        *,
        hint: Hint,
    ) -> None:
        places = list({(site["path"], site["line"]): site for site in sites if site}.values())[:MOST_SITES]
        found: Observation = {
            "rule": rule,
            "subject": subject,
            "message": message,
            "sites": places,
            "alone": alone,
            "hint": hint,
        }
        if requires:
            found["requires"] = requires
        self._observations.setdefault((rule, subject), found)

    def sound(self, fact: str) -> None:
        self._sound[fact] = None

    def gave_up(self, probe: str, error: BaseException) -> None:
        self.unchecked(probe, f"{type(error).__name__}: {' '.join(str(error).split())[:200]}", raised=True)

    def unchecked(self, probe: str, reason: str, raised: bool = False) -> None:
        self._unfinished.append({"probe": probe, "reason": reason, "raised": raised})

    def add(self, other: Probed) -> None:
        for found in other["observations"]:
            self._observations.setdefault((found["rule"], found["subject"]), found)
        self._sound.update(dict.fromkeys(other["sound"]))
        self._unfinished += other["unfinished"]

    def result(self) -> Probed:
        observations = list(self._observations.values())
        return {"observations": observations, "sound": list(self._sound), "unfinished": self._unfinished}


class Watcher:
    """A probe that looks on. Its own use of tensors is not traced."""

    def __init__(self, log: Log) -> None:
        self.log = log

    def operation(self, operation: Operation) -> None:
        """After each operation of a model, or on what a model returned."""

    def before_backward(self, loss: Tensor, site: Site | None) -> None:
        pass

    def after_backward(self, loss: Tensor, site: Site | None) -> None:
        pass

    def optimizer_made(self, optimizer: Optimizer, site: Site | None) -> None:
        pass

    def optimizer_stepped(self, optimizer: Optimizer, site: Site | None) -> None:
        pass

    def target_made_up(self, op: str, prediction: Tensor, site: Site | None) -> None:
        pass

    def conclude(self) -> None:
        pass


class Audience:
    """The watchers of what is running now. One that fails leaves, and the project's code never notices."""

    def __init__(self) -> None:
        self.watchers: list[Watcher] = []

    def tell(self, event: str, *details: object) -> None:
        for watcher in self.watchers:
            try:
                getattr(watcher, event)(*details)
            except Exception as error:
                self.watchers = [other for other in self.watchers if other is not watcher]
                watcher.log.gave_up(type(watcher).__name__, error)


def listed(names: list[str]) -> str:
    shown = ", ".join(f"`{name}`" for name in names[:MOST_NAMES])
    return shown + (f" and {len(names) - MOST_NAMES} more" if len(names) > MOST_NAMES else "")
