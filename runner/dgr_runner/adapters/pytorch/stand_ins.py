"""What a model gets in place of a part that the repository does not show."""

from __future__ import annotations

from typing import Any

from torch import nn

from dgr_runner.loading.absent import StandIn
from dgr_runner.names import vocabulary
from dgr_runner.recipes.guesses import guess_by_name
from dgr_runner.recipes.values import marked


class StandInLayer(nn.Module, StandIn):
    """Returns its first input, and makes up the sizes that it is asked for."""

    def __init__(self, *_: object, **__: object) -> None:
        super().__init__()

    def forward(self, *args: object, **kwargs: object) -> Any:
        return next(iter([*args, *kwargs.values()]), None)

    def __getattr__(self, name: str) -> Any:
        if name in vocabulary.SIZE:
            return marked(name, guess_by_name(name)["value"])
        return super().__getattr__(name)
