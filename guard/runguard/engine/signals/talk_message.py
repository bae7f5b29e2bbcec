"""Takes a message apart into words, names and figures."""

import re
from itertools import islice, pairwise
from typing import NamedTuple
from zlib import crc32

from runguard.engine.signals.text import digest, sample, split

STEM_BYTES = 6
"""Words that begin alike are one word: "confirm", "confirmed", "confirmation"."""
SHORT_BYTES = 3
"""In most languages words this short are grammar, not content."""
PAIRS_PER_WORD = 2.5
"""Scripts without spaces are read as overlapping pairs of characters, so the same thought makes more words."""
FIGURES_READ = 48

_names = re.compile(r"(?<=[^\W_] |, )[A-ZÀ-ÞΑ-ΩА-Я]\w+|(?<=[a-z]{2}[_./])[a-z]{2}\w*").findall
_numbers = re.compile(r"[0-9]{1,18}(?:[.,][0-9]{1,18})*").finditer
_total = re.compile(r" ?%|(?: ?/ ?| [a-z]{1,3} )[0-9]").match


class Message(NamedTuple):
    text: str
    """The part that is read."""
    words: list[int]
    """In order, without figures."""
    content: set[int]
    """The words that are long enough to carry meaning."""
    word_size: float
    """How many of `words` make a word of English."""

    @classmethod
    def of(cls, text: str) -> "Message":
        text = sample(text)
        if text.isascii():
            stems, size = [word[:STEM_BYTES] for word in split(text) if word.isalpha()], 1.0
        else:
            stems = [word[: STEM_BYTES * (1 + (word[0] > 127))] for word in split(text) if not word[:1].isdigit()]
            size = PAIRS_PER_WORD if len(stems) > 2 * text.count(" ") + 2 else 1.0
        return cls(text, list(map(crc32, stems)), {crc32(stem) for stem in stems if len(stem) > SHORT_BYTES}, size)

    def names(self) -> set[int]:
        """Words with a capital inside a sentence, and the parts of identifiers, paths and addresses."""
        return set(Message.of(" ".join(_names(self.text))).words)

    def phrases(self) -> set[int]:
        """Each pair of content words that follow one another."""
        content = [word for word in self.words if word in self.content]
        return {first ^ second >> 1 for first, second in pairwise(content)}


class Figure(NamedTuple):
    value: int
    """A hash of the number, with the letter that it is joined to, as in "e4"."""
    place: int
    """A hash of the number and what stands before it."""
    place_before: int | None
    """`place` as it would have been one count earlier; None where the number cannot be a bare counter."""


def figures(text: str) -> list[Figure]:
    found = []
    for match in islice(_numbers(text), FIGURES_READ):
        number, label = match[0], text[max(0, match.start() - 4) : match.start()].lower()
        letter = label[-1:] if "a" <= label[-1:] <= "z" else ""
        counts = number.isdigit() and not _total(text, match.end())
        before = digest(f"{label}#{int(number) - 1}") if counts else None
        found.append(Figure(digest(letter + number), digest(f"{label}#{number}"), before))
    return found
