"""How a job ends without a trace, for a reason that lies with the machine."""

from __future__ import annotations

from typing import Literal


class Declined(BaseException):
    """`refused`: the user asked for what cannot be. `busy`: it may work later. `stopped`: the model passed a limit."""

    def __init__(self, kind: Literal["refused", "busy", "stopped"], reason: str) -> None:
        super().__init__(reason)
        self.reply: dict[str, str] = {kind: reason}
