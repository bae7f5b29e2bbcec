"""Cuts a text into words and clauses in a few passes of C code, since every result goes through it."""

import re
from zlib import crc32

from runguard.engine.signals.text import UNSPACED, utf8

BREAK = b"Z"
"""Text is put in lower case, which frees the capitals: one marks the end of a clause, and the rest stand for bytes beyond ASCII."""


def _stand_in(byte: int) -> int:
    character = chr(byte)
    if byte > 127:
        return ord("A") + byte % 25
    if character.isalnum():
        return ord(character.lower())
    return ord("\n" if character in "\n,;|{}" else " ")


_BREAK_HASH = crc32(BREAK)
_STAND_INS = bytes(map(_stand_in, range(256)))
_foreign_breaks = re.compile("[。，、；！？،।]").sub
_foreign_marks = re.compile("[\xa0-\xbf\u2000-\u206f\u3000-\u303f\uff01-\uff0f\uff1a-\uff20]").sub
_unspaced = re.compile(f"[{UNSPACED}]+").sub


def tokens_of(text: str) -> list[bytes]:
    """The words, with `BREAK` between clauses. In scripts without spaces, each character is a word."""
    if not text.isascii():
        text = _foreign_marks(" ", _foreign_breaks("\n", text.lower()))
        text = _unspaced(lambda run: f" {' '.join(run[0])} ", text)
    data = utf8(text).replace(b". ", b"\n").replace(b"\\n", b"\n")
    return data.translate(_STAND_INS).replace(b"\n", b" Z ").split()


def is_character(token: bytes) -> bool:
    """Is it one character of a script without spaces, and so about half a word?"""
    return len(token) == 3 and token.isupper()


def words_of(tokens: list[bytes]) -> set[int]:
    words = set(map(crc32, tokens))
    words.discard(_BREAK_HASH)
    return words


def wording_of(tokens: list[bytes]) -> list[bytes]:
    """Only the words with no digit in them: ids and figures do not change the wording."""
    return list(filter(bytes.isalpha, tokens))


def clauses_of(wording: list[bytes]) -> set[int]:
    clauses = set(map(crc32, b"".join(wording).split(BREAK)))
    clauses.discard(0)
    return clauses
