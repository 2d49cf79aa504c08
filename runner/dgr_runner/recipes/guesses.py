"""Plausible values for constructor arguments, from their names."""

from __future__ import annotations

from dgr_runner.names import vocabulary
from dgr_runner.names.words import Names
from dgr_runner.protocol import Value

BATCH = 3
SHRUNK_BATCH = 5  # of a script's own data
WIDTH = 64  # divisible by the usual numbers of heads and groups


BY_NAME: list[tuple[Names, object]] = [
    (vocabulary.FILE, "absent"),
    (vocabulary.SWITCH, False),
    (vocabulary.PROBABILITY, 0.1),
    (vocabulary.EPSILON, 1e-5),
    (vocabulary.STEP_SIZE, 1e-3),
    (vocabulary.COEFFICIENT, 1.0),
    (vocabulary.RATIO, 2),
    (vocabulary.KERNEL, 3),
    (vocabulary.USUALLY_ONE, 1),
    (vocabulary.POSITION, 0),
    (vocabulary.PROCESS_RANK, 0),
    (vocabulary.PATCH, 4),
    (vocabulary.HEAD_WIDTH, 16),
    (vocabulary.HEADS, 4),
    (vocabulary.REPEATS, 2),
    (vocabulary.ACTIVE_EXPERTS, 2),
    (vocabulary.TABLE_ROWS, 96),
    (vocabulary.OUTPUT_WIDTH, 16),  # unlike the hidden width, so that mixing the two up shows
    (vocabulary.CLASSES, 10),
    (vocabulary.IMAGE_SIDE, 32),
    (vocabulary.IMAGE_CHANNELS, 3),
    (vocabulary.DEVICE, "cpu"),
    (vocabulary.ACTIVATION_NAME, "relu"),
    (vocabulary.NUMBER_OF_PARTS, 8),  # each is often a layer of its own, and takes its time
]


def guesses(*values: object) -> list[Value]:
    return [{"value": value, "guessed": True} for value in values]


def guess_by_name(name: str) -> Value:
    value = next((value for names, value in BY_NAME if name in names), WIDTH)
    return {"value": value, "guessed": True}
