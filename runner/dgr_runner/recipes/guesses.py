"""Plausible values for constructor arguments, from their names."""

from __future__ import annotations

import re
from typing import Any

from dgr_runner.protocol import Value

BATCH = 3
WIDTH = 64  # divisible by the usual numbers of heads and groups

NAMES_A_FILE = r"(^|_)(dir|directory|folder|filename|filepath|prefix)$|(?<!drop)_path$|^(path|name)$"

BY_NAME: list[tuple[str, Any]] = [
    (NAMES_A_FILE, "absent"),
    (r"^(use|is|has|with|add|enable|do|no)_|bias$|^(bidirectional|pretrained|causal|affine|residual|birnn)$", False),
    (r"^(fix|freeze|tie|share)_|^(training|verbose|inplace|debug|cuda)$", False),
    (r"drop|^p$|prob$|^dp_", 0.1),
    (r"^(eps|epsilon)$|_eps$", 1e-5),
    (r"^lr$|learning_rate|decay", 1e-3),
    (r"momentum|alpha|beta|gamma|temperature|scale$|mult", 1.0),
    (r"ratio|expansion|expand|factor|reduction", 2),
    (r"kernel|^k$|ksize|filter_size", 3),
    (r"stride|dilation|groups?$|gpus?$", 1),
    (r"pad|idx$|index$|_id$|rank$|shift", 0),
    (r"patch|window", 4),
    (r"head_?(dim|size)|(dim|d)_head", 16),
    (r"heads?$", 4),
    (r"layers?$|depth|blocks$|repeats?$|stages$|stacks$|^stack_num|levels$", 2),
    (r"vocab|tokens?$|words|embeddings$|users|items", 96),
    (r"^output_(dim|size)$", 16),  # unlike the hidden width, so that mixing the two up shows
    (r"class|labels|actions", 10),
    (r"(img|image)_(size|res)|resolution", 32),
    (r"^(in_chans|nc|(img|image)_channels)$", 3),
    (r"^device$", "cpu"),
    (r"^(activation|act|nonlinearity)$|_act$|activation_function", "relu"),
]


def guesses(*values: Any) -> list[Value]:
    return [{"value": value, "guessed": True} for value in values]


def guess_by_name(name: str) -> Value:
    value = next((value for pattern, value in BY_NAME if re.search(pattern, name.lower())), WIDTH)
    return {"value": value, "guessed": True}
