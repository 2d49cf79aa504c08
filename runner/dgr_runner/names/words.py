"""Splits an identifier into its words, and matches whole ones."""

from __future__ import annotations

import functools
import re

WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
# People write these without a break, as in `nhead` and `imgsize`. A word is split only if nothing else is left over.
GLUED = frozenset(
    word
    for words in (
        "n k num no non max min in out sub pre multi enc dec res attn att self src tgt",
        "im img image input output crop tile frame patch window kernel filter block seq time batch",
        "size sizes side dim dims len lens length lengths idx index ids prob rate ratio scale mult",
        "head heads layer layers blocks levels stages stacks group groups gpu gpus class classes label labels",
        "vocab token tokens words items users actions channels chans features frames steps mels embd embed emb hidden",
        "drop path connect pad padding mask norm conv linear act net model module list loss bias",
    )
    for word in words.split()
)


def _unglued(word: str) -> list[str]:
    """Empty unless the word is made of `GLUED` ones."""
    if word in GLUED:
        return [word]
    for end in range(len(word) - 1, 0, -1):
        if word[:end] in GLUED and (rest := _unglued(word[end:])):
            return [word[:end], *rest]
    return []


@functools.lru_cache(maxsize=4096)
def words_of(identifier: str) -> tuple[str, ...]:
    """In lower case, from snake_case, camelCase or a mixture."""
    return tuple(part for word in map(str.lower, WORD.findall(identifier)) for part in _unglued(word) or [word])


class Names:
    """The identifiers that hold one of some phrases: patterns over whole words, with a space between two words."""

    def __init__(self, *phrases: str) -> None:
        self._pattern = re.compile(rf"\b(?:{'|'.join(phrases)})\b")

    def __contains__(self, identifier: str) -> bool:
        return self._pattern.search(" ".join(words_of(identifier))) is not None
