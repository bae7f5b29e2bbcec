"""What is remembered of a tool's result: a quick reading of each, and a close one of those that look familiar."""

import re
from zlib import crc32

from msgspec import Struct

from runguard.engine.signals.clauses import clauses_of, is_character, tokens_of, wording_of, words_of
from runguard.engine.signals.figures import figures_of
from runguard.engine.signals.noise import count_noise
from runguard.engine.signals.text import digest, utf8

HEAD, TAIL = 384, 256
HASHED = 1 << 18
IDS_AS_CONTENT = 6

_without_labels = re.compile(r"""\b\w++\\?["']?[:=]""").sub


class Details(Struct, array_like=True):
    """A close reading, with the noise left out."""

    figures: list[float]
    layout: int
    """A hash of all but the digits, in order, with spaces and symbols: a board or a progress bar has no words."""
    content: int
    """How many different words it holds, beyond labels and the call's own."""
    is_drawn: bool
    """It is more symbols than words."""


class Result(Struct, array_like=True):
    ends: int
    """A hash of the text's two ends, which are all that a quick reading takes in."""
    middle: int
    """A hash of the rest, or 0 where there is none."""
    words: set[int]
    clauses: set[int]
    length: int
    """Words and clauses, counted."""
    details: Details | None = None

    @classmethod
    def skim(cls, ends: str, key: int, middle: int) -> "Result":
        tokens = tokens_of(ends)
        wording = wording_of(tokens)
        return cls(key, middle, words_of(tokens), clauses_of(wording), len(wording))

    def study(self, text: str, quoted: set[int]) -> tuple[set[int], list[bytes]]:
        """Sets `details`. Gives the result's own words, and those with digits that are not noise."""
        steady, noise = count_noise(text)
        tokens = tokens_of(steady)
        wording = wording_of(tokens)
        own = words_of(wording) - quoted
        figures = figures_of(steady)
        if noise >= max(IDS_AS_CONTENT, len(own)):  # where ids are all that it holds, they are what was asked for
            figures.append(self.ends)
        layout = crc32(utf8(steady).translate(None, b"0123456789"))
        self.details = Details(figures, layout, _content(steady, quoted), 2 * len(b"".join(tokens)) < len(steady))
        return own, [token for token in tokens if not token.isalpha()]


def _content(text: str, quoted: set[int]) -> int:
    words = {
        word for word in wording_of(tokens_of(_without_labels(" ", text[: HEAD + TAIL]))) if crc32(word) not in quoted
    }
    return len(words) - sum(map(is_character, words)) // 2


def cut(text: str, head: int = HEAD) -> tuple[str, int]:
    """The two ends of a text, and a hash of its middle.

    The cuts follow the content, so that an id of varying length at either end seldom moves them.
    """
    if len(text) <= head + 2 * TAIL:
        return text, 0
    start = _boundary(text, head)
    end = _boundary(text, start + (len(text) - start - TAIL // 2) // TAIL * TAIL)
    middle = digest(text[start : min(end, start + HASHED)])
    return f"{text[:start]}\n{text[end:]}", middle + end - start


def _boundary(text: str, before: int) -> int:
    for mark in ("\n", ",", ". ", "。", " "):
        found = text.rfind(mark, before - TAIL // 2, before)
        if found > 0:
            return found
    return before
