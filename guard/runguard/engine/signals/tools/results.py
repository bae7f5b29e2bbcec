"""What is remembered of a tool's result. Most are plainly new, so all but the clauses are read on demand."""

from msgspec import Struct

from runguard.engine.signals.text import HASHED, crc32, digest
from runguard.engine.signals.tools.clauses import plainly
from runguard.engine.signals.tools.details import Details

HEAD, TAIL = 320, 128


class Words(Struct, array_like=True):
    hashes: set[int]
    length: int
    """Its words and clauses, counted."""

    @classmethod
    def of(cls, text: str) -> "Words":
        plain = plainly(text)
        tokens = plain.split()
        return cls(set(map(crc32, tokens)), len(tokens) + plain.count(b"\n"))


class Result(Struct, array_like=True):
    ends_hash: int
    """Of the text's two ends, which are all that a quick reading takes in."""
    middle: int
    """A hash of the rest, or 0 where there is none."""
    clauses: set[int]
    text: str
    """The two ends, until the state is saved."""
    read_words: Words | None = None
    read_details: Details | None = None

    def read(self) -> Words:
        if self.read_words is None:
            self.read_words = Words.of(self.text)
        return self.read_words

    @property
    def words(self) -> set[int]:
        return self.read().hashes

    @property
    def length(self) -> int:
        return self.read().length


def cut(text: str) -> tuple[str, int]:
    """The two ends of a text, and a hash of its middle.

    The cuts follow the content, so that an id of varying length at either end seldom moves them.
    """
    if len(text) <= HEAD + 2 * TAIL:
        return text, 0
    start = _boundary(text, HEAD)
    end = _boundary(text, start + (len(text) - start - TAIL // 2) // TAIL * TAIL)
    middle = digest(text[start : min(end, start + HASHED)])
    return f"{text[:start]}\n{text[end:]}", middle + end - start


def _boundary(text: str, before: int) -> int:
    for mark in ("\n", ",", ". ", "。", " "):
        found = text.rfind(mark, before - TAIL // 2, before)
        if found > 0:
            return found
    return before
