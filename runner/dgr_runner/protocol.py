"""What the runner is asked and what it answers, one JSON object to a line. src/trace/protocol.ts is the other end."""

from __future__ import annotations

from typing import Any, Literal, TypedDict

from dgr_runner.observations import Probed

VERSION = 2

Phase = Literal["load", "build", "forward", "backward", "caller"]
Variation = Literal["eval-mode", "one-sample", "optional-input"]
Relation = Literal["equal", "divides", "bounds"]


class Site(TypedDict):
    path: str
    line: int


class Span(Site):
    """Columns count from 0 in UTF-16 units, as JavaScript does."""

    column: int
    endLine: int
    endColumn: int


class Symbol(TypedDict):
    path: str
    name: str


class Value(TypedDict, total=False):
    """A recipe for an argument. Exactly one of `shape`, `value`, `items`, `fields`, `symbol` and `file` leads."""

    shape: list[int]
    dtype: str
    high: int
    fill: Literal["padded", "padding", "lengths", "causal", "boxes", "grid"]
    value: Any
    items: list[Value]
    fields: dict[str, Value]
    symbol: str  # "module:name", called with `args` if there are any; `fields` then fill what that left unset
    args: dict[str, Value]
    file: str  # a configuration file, or its `section`
    section: list[str]
    guessed: bool
    tuple: bool  # of `items` or a `value` that is a list
    shallow: bool  # of a configuration made by `symbol`: keep only its first layers


class Build(TypedDict, total=False):
    """How models come to exist: by calling `name` in `path`, by running the test `test`, or else by running `path`."""

    framework: str
    path: str
    name: str
    args: dict[str, Value]
    test: str
    options: dict[str, Any]  # command-line options of the script
    overrides: dict[str, Any]  # constructor arguments or configuration fields set against the project's choice
    decisive: bool  # a variant worth running even when every changed line has run
    fullBatches: bool
    undeclared: bool  # solve the inputs without the sizes that the script declares
    stated: bool


class DeclaredSize(TypedDict):
    """A size that the project sets for its data, and the axes of inputs that follow it."""

    kind: str
    name: str
    value: int
    path: str
    line: int
    axes: list[tuple[str, int]]


class Call(TypedDict, total=False):
    """One call of a built model. Without `inputs`, it gets what the script gave it, resized to `batch`."""

    key: str
    subject: str
    inputs: dict[str, Value]
    training: bool
    batch: int
    source: str
    stated: bool
    declared: list[DeclaredSize]
    variation: Variation
    isSizeHinted: bool
    varied: bool  # we chose the mode, the batch size or an optional input; the project may never do this


class TensorInfo(TypedDict):
    shape: list[int]
    dtype: str
    device: str


class Step(TypedDict, total=False):
    op: str
    layer: str  # the innermost module's path in the model
    leaf: bool  # whether the framework defines that module
    site: Site
    built: Site
    inputs: list[list[int]]
    output: TensorInfo
    parameters: int


class Mismatch(TypedDict):
    """Two sizes that disagree, as indices into the trace's origins."""

    expected: int
    actual: int
    relation: Relation


class Failure(TypedDict, total=False):
    phase: Phase
    type: str
    message: str
    signature: int
    facts: list[dict[str, Any]]
    frames: list[Site]  # the project's own, innermost last
    step: Step
    mismatch: Mismatch


class Variable(TypedDict, total=False):
    text: str
    value: int
    origin: int
    isImageSide: bool


class OriginRecord(TypedDict, total=False):
    kind: str
    value: int
    parents: list[int]
    label: str
    site: Site
    span: Span
    scope: list[Variable]


class Skip(TypedDict):
    kind: Literal["no-model", "not-called", "lacking"]
    reason: str


class Trace(TypedDict, total=False):
    key: str
    subject: str
    variation: Variation
    className: str
    model: Symbol
    stated: bool  # the project itself builds and calls the model exactly so
    source: str
    inputs: list[TensorInfo]
    outputs: list[TensorInfo]
    digest: list[float]  # a few output values, to tell whether two runs computed the same
    steps: list[Step]
    failure: Failure
    skipped: Skip
    origins: list[OriginRecord]
    outputAxes: list[list[int]]
    probed: Probed


class Run(TypedDict):
    build: Build
    calls: list[Call]
    traces: list[Trace]  # the build's, under the key "build", then one for each call
    classes: list[Symbol]  # those that were called without failing
    reached: list[Site]
    unreached: list[Site]
    variants: list[Build]
    shrunkBatches: bool  # a failure then needs confirming with `fullBatches`
    device: str


class _Budgets(TypedDict, total=False):
    searchShare: float  # of the usual time for finding arguments and inputs
    realShare: float  # of the usual budgets for real weights and arithmetic, past which a model goes to `meta`


class Limits(_Budgets):
    seconds: float
    memoryMb: int


class Job(TypedDict):
    root: str
    workTree: str | None
    scratch: str
    cache: str | None
    device: str
    limits: Limits
    build: Build
    calls: list[Call]
    search: bool  # look for arguments and inputs that `build` and `calls` leave open
    probe: bool  # look for faults that raise nothing
    explain: bool  # follow sizes back to the source text
    cacheable: bool  # tell whether anything outside the snapshot and the installed packages was read
    watch: dict[str, list[int]]  # the lines to get to
    related: list[str]  # files that may tell how the model is used, the most relevant first
