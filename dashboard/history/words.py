"""Splits text into the words that search knows. Done here, so that both databases find the same things.

A name such as `read_file` or `ticket-7` gives its parts and each pair of neighbours; a query for it asks for the
pairs. Scripts that are written without spaces work the same way, with characters as the parts.
"""

import re
import string
import unicodedata
from itertools import filterfalse, pairwise

LONGEST = 40

_JOINERS = "_-="
_SEPARATORS = bytes(byte for byte in range(128) if chr(byte) not in string.ascii_letters + string.digits + _JOINERS)
_SPACED = bytes.maketrans(_SEPARATORS + b"-=", b" " * len(_SEPARATORS) + b"__").lower()
_AS_WORDS = bytes(byte if chr(byte) == " " else ord("w") for byte in range(256))
# Thai, Lao, Myanmar, Khmer, kana, Han and Hangul.
_UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff\uac00-\ud7af"
    "\uf900-\ufaff\U00020000-\U000323af"
)
# Python counts no combining mark as a letter, and Indic, Hebrew and Arabic words are full of them.
_MARKS = "\u0300-\u036f\u0591-\u05bd\u0610-\u061a\u064b-\u065f\u0900-\u0963\u0966-\u0dff"
_RUN = re.compile(rf"([{_UNSPACED}]+)|((?:[^\W{_UNSPACED}]|[{_MARKS}])+)")
_JSON_ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|[nrt])")


def words_in(text: str) -> str:
    """Each once, with spaces between them."""
    spaced = _spaced(text)
    words = set(spaced.split())
    compound = set(filterfalse(bytes.isalnum, words))  # with a joiner, or not ASCII
    if b"w" * (LONGEST + 1) in spaced.translate(_AS_WORDS):
        compound.update(piece for piece in words if len(piece) > LONGEST)
    words -= compound
    for piece in compound:
        for parts in _runs(piece):
            words.update(parts, _pairs(parts))
    return b" ".join(words).decode()


def words_asked(query: str) -> list[str]:
    """A text matches if it has them all."""
    runs = [parts for piece in _spaced(query).split() for parts in _runs(piece)]
    return sorted({word.decode() for parts in runs for word in _pairs(parts) or parts})


def _spaced(text: str) -> bytes:
    """In pieces, and with its ASCII letters in lower case."""
    if "\\" in text:  # tools often answer in JSON, where a line break or any other script is an escape
        text = _JSON_ESCAPE.sub(lambda match: chr(int(match[1], 16)) if match[1] else " ", text)
    return text.encode(errors="replace").translate(_SPACED)


def _runs(piece: bytes) -> list[list[bytes]]:
    if piece.isascii():
        return [[part[:LONGEST] for part in piece.split(b"_") if part]]
    folded = unicodedata.normalize("NFKC", piece.decode()).casefold().encode().translate(_SPACED).decode()
    return [
        [part[:LONGEST].encode() for part in unspaced or spaced.split("_") if part]
        for unspaced, spaced in _RUN.findall(folded)
    ]


def _pairs(parts: list[bytes]) -> list[bytes]:
    return list(map(b"_".join, pairwise(parts)))
