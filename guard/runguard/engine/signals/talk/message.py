"""A message's wording, as hashes."""

from msgspec import Struct

from runguard.engine.signals.text import crc32, sample, split

STEM_BYTES = 6
"""Words that begin alike are one word: "confirm", "confirmed", "confirmation"."""
SHORT_BYTES = 3
"""In most languages words this short are grammar, not content."""
WORDS_KEPT = 320
COMMAND_WORDS = 12
PAIRS_PER_WORD = 2
"""Scripts without spaces are read as overlapping pairs of characters, so the same thought makes more words."""


class Message(Struct, frozen=True):
    text: str
    """The part that is read."""
    words: list[int]
    """In order, without figures."""
    content: set[int]
    """The words that are long enough to carry meaning."""
    word_size: int
    """How many of `words` make one word of a spaced script."""

    @classmethod
    def of(cls, text: str) -> "Message":
        text = sample(text)
        if text.isascii():
            stems, size = [word[:STEM_BYTES] for word in split(text) if word.isalpha()], 1
        else:
            stems = [stem(word) for word in split(text) if not word[:1].isdigit()]
            size = PAIRS_PER_WORD if len(stems) > 2 * text.count(" ") + 2 else 1
        del stems[WORDS_KEPT // 2 : -WORDS_KEPT // 2]
        return cls(text, list(map(crc32, stems)), {crc32(word) for word in stems if len(word) > SHORT_BYTES}, size)

    @property
    def length(self) -> float:
        """In words of a spaced script."""
        return len(self.words) / self.word_size

    @property
    def is_short(self) -> bool:
        return self.length <= COMMAND_WORDS


def stem(word: bytes) -> bytes:
    return word[: STEM_BYTES if word[0] < 128 else 2 * STEM_BYTES]
