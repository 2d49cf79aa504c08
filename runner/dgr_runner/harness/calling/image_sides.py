"""Image sizes that the repository mentions, for when its data cannot be loaded."""

from __future__ import annotations

import re

from dgr_runner.loading.project import Project
from dgr_runner.names import vocabulary

MOST_SIDES = 4
DATA_SETS = {"MNIST": 28, "CIFAR": 32, "SVHN": 32, "STL10": 96}
MENTIONS = re.compile(
    r"(?:Resize|Crop|resize)\w*\((?:\w+, *)?(?:size=)?[(\[]?(\d{2,3})\b"
    r"|\b[13], *(\d{2,3}), *\2\b"
    r"|\b(" + "|".join(DATA_SETS) + ")"
)
SETTING = re.compile(r"(?i:size)(?=\W{1,3}(?:int\W+)?(?:type=int, *default=)?\(?(\d{2,3})\b)")
LAST_NAME = re.compile(r"[\w-]*$")
LONGEST_NAME = 40


def image_sides(project: Project, paths: list[str]) -> dict[int, str]:
    """Each size with the place that mentions it, in the order of the files."""
    sides: dict[int, str] = {}
    for path in paths[:40]:
        if len(sides) >= MOST_SIDES:
            break
        source = project.source(path)
        settings = [match for match in SETTING.finditer(source) if _name_ending_at(match) in vocabulary.MENTIONED_SIDE]
        for match in sorted([*MENTIONS.finditer(source), *settings], key=lambda found: found.start()):
            text = next(group for group in match.groups() if group)
            line = source.count("\n", 0, match.start()) + 1
            sides.setdefault(DATA_SETS.get(text) or int(text), f"{path}:{line}")
    return dict(list(sides.items())[:MOST_SIDES])


def _name_ending_at(match: re.Match[str]) -> str:
    name = LAST_NAME.search(match.string, max(0, match.end() - LONGEST_NAME), match.end())
    return name[0] if name else ""
