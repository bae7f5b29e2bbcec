"""The close reading of a result, made only once it or a later one looks familiar."""

import re

from msgspec import Struct

from runguard.engine.signals.noise import count_noise
from runguard.engine.signals.text import crc32, digest, lazily, utf8
from runguard.engine.signals.tools.clauses import is_character, plainly, words_of
from runguard.engine.signals.tools.figures import figures_of

IDS_AS_CONTENT = 6
SUBSTANTIAL, LENGTHY = 12, 22
"""The words of content from which a result is an answer rather than a receipt: perhaps, and surely."""
LINE = 40
"""The bytes from which a line is one of a listing."""

_lines = re.compile(rb"\n|\\n|}").split
_labels = lazily(r"""\b\w++(?=\\?["']?[:=])""")


class Details(Struct, array_like=True):
    """What a result holds, with the noise left out."""

    figures: list[float]
    layout: int
    """A hash of all but the digits, in order, with spaces and symbols: a board or a progress bar has no words."""
    content: int
    """How many different words it holds, beyond labels and the call's own."""
    is_drawn: bool
    """It is more symbols than words."""
    is_listing: bool
    """It has several lines or records of words."""
    noise: int
    """How many ids, times and durations were left out."""


class OwnWords(Struct, frozen=True):
    """A result's words that are neither noise nor quoted from its call. They are too many to remember."""

    plain: set[int]
    with_digits: set[int]


def study(text: str, quoted: set[int]) -> tuple[Details, OwnWords]:
    steady, noise = count_noise(text)
    plain = plainly(steady)
    tokens = set(plain.split())
    wording = list(filter(bytes.isalpha, tokens))
    own = OwnWords(set(map(crc32, wording)) - quoted, set(map(crc32, tokens.difference(wording))) - quoted)
    figures = figures_of(steady) if len(wording) < len(tokens) else []
    if noise >= max(IDS_AS_CONTENT, len(own.plain)):  # where ids are all that it holds, they are what was asked for
        figures.append(digest(text))
    content = len(own.plain)
    if SUBSTANTIAL <= content < 3 * LENGTHY:
        content = len(own.plain - words_of(" ".join(_labels().findall(steady[:1000]))))
    if not steady.isascii():
        content -= sum(map(is_character, wording)) // 3
    details = Details(
        figures=figures,
        layout=crc32(utf8(steady).translate(None, b"0123456789")),
        content=content + len(own.with_digits) // 2,
        is_drawn=2 * len(plain.translate(None, b" \n")) < len(steady),
        is_listing=SUBSTANTIAL <= content < LENGTHY and _is_listing(steady[:1000]),
        noise=noise,
    )
    return details, own


def _is_listing(text: str) -> bool:
    return sum(len(line) > LINE for line in _lines(utf8(text))) > 1
