"""Gradients that are clipped while they still carry the loss's scale."""

from __future__ import annotations

from dgr_runner.adapters.pytorch.probes.watching import Watcher
from dgr_runner.laws.log import Log
from dgr_runner.opaque import Args
from dgr_runner.protocol import Site


class Clipping(Watcher):
    """A scaler that is off here, for want of a GPU, is on where the project trains."""

    def __init__(self, log: Log) -> None:
        super().__init__(log)
        self._scaled_at: Site | None = None
        self._clipped_at: Site | None = None

    def scaling(self, args: Args, site: Site | None) -> None:
        self._scaled_at = site

    def unscaling(self, args: Args, site: Site | None) -> None:
        self._scaled_at = None

    def clipping(self, args: Args, site: Site | None) -> None:
        self._clipped_at = site if self._scaled_at else None

    def scaler_stepping(self, args: Args, site: Site | None) -> None:
        source = self.log.source
        # An `unscale_` under a condition, such as `if scaler.is_enabled()`, may only be off here.
        is_guarded = (
            "unscale_" in source.function(self._clipped_at).partition(source.statement(self._clipped_at) or "\0")[0]
        )
        if self._clipped_at and not is_guarded:
            self.log.report(
                "clips-scaled-gradients",
                source.scope(self._clipped_at),
                "gradients are clipped before `unscale_`, so the limit is in effect divided by the loss's scale",
                [self._clipped_at, self._scaled_at, site],
                hint={"kind": "scaled-clip", "clip": self._clipped_at, "step": site},
            )
        self._scaled_at = self._clipped_at = None
