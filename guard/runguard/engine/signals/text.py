"""Turns text into hashes that are the same in every process."""

import re
from collections.abc import Callable
from functools import cache, partial

from isal.isal_zlib import crc32 as crc32  # zlib's values, several times sooner

HEAD, TAIL = 768, 512
"""The characters that are read at each end of a long text."""

HASHED = 1 << 18
"""The characters of a huge text that go into its hash, beside its length."""

UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
"""Thai, Lao, Burmese, Khmer, Japanese and Chinese put no spaces between words, and Korean few."""

_MARKS = "\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0963\u0966-\u0dff"  # `\w` would cut words at these
_ASCII_WORDS = bytes(ord(chr(code).lower()) if chr(code).isalnum() else 32 for code in range(128)).ljust(256)
_patterns: list[Callable[[], re.Pattern[str]]] = []


def lazily(pattern: str, flags: int = 0) -> Callable[[], re.Pattern[str]]:
    """Compiles on first use, since a large pattern takes milliseconds that an import should not."""
    _patterns.append(cache(partial(re.compile, pattern, flags)))
    return _patterns[-1]


def compile_patterns() -> None:
    """For a background thread, so that no call has to."""
    for pattern in _patterns:
        pattern()


_runs = lazily(f"([{UNSPACED}]+)|((?:[^\\W_{UNSPACED}]++|[{_MARKS}]++)++)")


def utf8(text: str) -> bytes:
    return text.encode("utf-8", "replace")


def digest(text: str) -> int:
    return crc32(text.encode("utf-8", "replace"))


def sample(text: str) -> str:
    """A text of any length as one that is quick to read: its two ends."""
    return text if len(text) <= HEAD + TAIL else f"{text[:HEAD]}\n{text[-TAIL:]}"


def split(text: str) -> list[bytes]:
    """The words in order, in lower case. In scripts without spaces, each pair of characters is a word."""
    if text.isascii():
        return text.encode().translate(_ASCII_WORDS).split()
    found: list[str] = []
    for unspaced, word in _runs().findall(text.lower()):
        found += [word] if word else [unspaced[at : at + 2] for at in range(len(unspaced) - 1 or 1)]
    return list(map(str.encode, found))


def hundredths(score: float) -> float:
    """As scores are kept. `round(score, 2)` goes through decimal digits, and takes three times as long."""
    return round(score * 100) / 100


def overlap(some: set[int], others: set[int]) -> float:
    """0 to 1: the share of the two sets that they have in common (Dice's coefficient)."""
    return 2 * len(some & others) / (len(some) + len(others)) if some or others else 1.0
