"""A fault of the machine says nothing about the change."""

from __future__ import annotations

from dgr_runner.declined import Declined
from dgr_runner.errors.common import COMMON
from dgr_runner.errors.table import Sign


def decline_if_machine_failed(error: BaseException) -> None:
    """Ends the whole job, so that no trace, probe or cache holds the error."""
    if COMMON.shows(error, Sign.MACHINE_FAILED):
        raise Declined("busy", "the machine failed: " + str(error).strip().partition("\n")[0]) from error
