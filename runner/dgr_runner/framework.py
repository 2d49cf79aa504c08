"""What the search for a harness needs from a framework."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Callable, Protocol

from dgr_runner.loading.libraries import Libraries
from dgr_runner.observations import Probed
from dgr_runner.protocol import TensorInfo, Value
from dgr_runner.provenance.sizes import Origin
from dgr_runner.recording.facts import Row

# Gets a model's class and the arguments of its constructor, and returns those to use instead.
AdjustArguments = Callable[[type, tuple[Any, ...], dict[str, Any]], tuple[tuple[Any, ...], dict[str, Any]]]


@dataclass
class Intake:
    """What a model's layers suggest about its inputs."""

    # Likely layouts, best first. A number is a size; "batch", "length", "side" and "samples" are left to the search.
    layouts: list[list[int | str]]
    vocabulary: int | None  # the rows of its smallest embedding table
    takes_tokens: bool  # whether such a table comes first
    sizes: set[int]  # a free axis should have none of these
    patch: int | None = None  # the values that its first convolution takes in at each step
    named: dict[str, int] = field(default_factory=dict)  # sizes that it or its configuration keeps, by name
    declared: list[Value] = field(default_factory=list)  # its only input, where the model itself says what that is


class Adapter(Protocol):
    messages: Sequence[Row]  # what the framework's errors mean

    @property
    def device(self) -> str: ...

    def install(self, libraries: Libraries, adjust: AdjustArguments) -> None:
        """From now on, report constructions, calls and operations to the recorder."""

    def seed(self) -> None: ...

    def is_model(self, value: Any) -> bool: ...

    def entry_point(self, model: Any) -> Callable[..., Any] | None:
        """The method whose parameters are the model's inputs; nothing if it cannot be called."""

    def intake(self, model: Any) -> Intake: ...

    def make_tensor(self, recipe: Value) -> Any: ...

    def with_batch(self, value: Any, old: int, new: int) -> Any:
        """Fresh copies of a call's arguments, with each leading axis of size `old` resized to `new`."""

    def call(self, model: Any, args: tuple[Any, ...], kwargs: dict[str, Any], training: bool) -> Any:
        """Runs the model, and in training its backward pass too. Returns its outputs."""

    def probe_script(self) -> Probed:
        """Faults that raised nothing while the script or test ran."""

    def probe_model(self, model: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Probed:
        """Faults that raise nothing, in a model that has just run with these arguments."""

    def tensors_in(self, value: Any) -> list[Any]: ...

    def describe(self, tensor: Any) -> TensorInfo: ...

    def axes(self, tensor: Any) -> tuple[Origin, ...]: ...

    def digest(self, tensors: list[Any]) -> list[float]: ...
