"""What probes are told while code runs, and where they write what they find."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from dgr_runner.adapters.pytorch.probes.source import Source
from dgr_runner.adapters.pytorch.tensors import tensors_in
from dgr_runner.opaque import Args, Kwargs, Model, Optimizer, Tensor
from dgr_runner.protocol import Excused, Hint, LawName, Observation, Probed, Site, Unfinished, VariedCall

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
        self.law: LawName | None = None  # the one that is being tried
        self._excused: dict[tuple[str, str], Excused] = {}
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
        runs: Sequence[str] = (),
        varied: VariedCall | None = None,
        claimed: bool = False,
        excuse: str | None = None,
    ) -> None:
        """With an `excuse`, it is only kept on record."""
        places = list({(site["path"], site["line"]): site for site in sites if site}.values())[:MOST_SITES]
        if excuse:
            self._excused.setdefault(
                (rule, subject), {"rule": rule, "message": message, "sites": places, "why": excuse}
            )
            return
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
        if self.law:
            found["law"] = self.law
        if runs:
            found["runs"] = list(runs)
        if varied:
            found["varied"] = varied
        if claimed:
            found["claimed"] = True
        self._observations.setdefault((rule, subject), found)

    def has(self, rule: str) -> bool:
        return any(found == rule for found, _ in self._observations)

    def sound(self, fact: str) -> None:
        self._sound[fact] = None

    def gave_up(self, probe: str, error: BaseException) -> None:
        self.unchecked(probe, f"{type(error).__name__}: {' '.join(str(error).split())[:200]}", raised=True)

    def unchecked(self, probe: str, reason: str, raised: bool = False) -> None:
        self._unfinished.append({"probe": probe, "reason": reason, "raised": raised})
        if self.law:
            self._unfinished[-1]["law"] = self.law

    def add(self, other: Probed) -> None:
        for found in other["observations"]:
            self._observations.setdefault((found["rule"], found["subject"]), found)
        self._excused.update({(each["rule"], each["message"]): each for each in other["excused"]})
        self._sound.update(dict.fromkeys(other["sound"]))
        self._unfinished += other["unfinished"]

    def result(self) -> Probed:
        return {
            "observations": list(self._observations.values()),
            "sound": list(self._sound),
            "unfinished": self._unfinished,
            "excused": list(self._excused.values()),
        }


class Watcher:
    """A probe that looks on. Its own use of tensors is not traced."""

    def __init__(self, log: Log) -> None:
        self.log = log

    def operation(self, operation: Operation) -> None:
        """After each operation of a model, or on what a model returned."""

    def written(self, operation: Operation) -> None:
        """After an assignment to a part of its first operand."""

    def before_backward(self, loss: Tensor, site: Site | None) -> None:
        pass

    def after_backward(self, loss: Tensor, site: Site | None) -> None:
        pass

    def optimizer_made(self, optimizer: Optimizer, site: Site | None) -> None:
        pass

    def optimizer_stepped(self, optimizer: Optimizer, site: Site | None) -> None:
        pass

    # The project is about to call something with `args`: the object first, if it is a method.

    def scaling(self, args: Args, site: Site | None) -> None:
        pass

    def unscaling(self, args: Args, site: Site | None) -> None:
        """Or it asks for the scale, to allow for it by hand."""

    def clipping(self, args: Args, site: Site | None) -> None:
        pass

    def scaler_stepping(self, args: Args, site: Site | None) -> None:
        pass

    def scheduler_making(self, args: Args, site: Site | None) -> None:
        pass

    def scheduler_stepping(self, args: Args, site: Site | None) -> None:
        pass

    def saving(self, args: Args, site: Site | None) -> None:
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
