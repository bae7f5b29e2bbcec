"""Cuts a text into words and clauses in a few passes of C code, since every result goes through it."""

import re
from itertools import repeat
from string import ascii_letters

from runguard.engine.signals.text import UNSPACED, crc32, lazily


def _stand_in(byte: int) -> int:
    character = chr(byte)
    if byte > 127:  # lower case has freed the capitals
        return ord("A") + byte % 25
    if character.isalnum():
        return ord(character.lower())
    return ord("\n" if character in "\n,;|{}" else " ")


_STAND_INS = bytes(map(_stand_in, range(256)))
_BROKEN_AT_DIGITS = bytes.maketrans(b"0123456789 \n", b" " * 10 + b"_|")
_LETTERS = repeat(ascii_letters.encode())
_foreign_breaks = lazily("[。，、；！？،।]")
_foreign_marks = lazily("[\xa0-\xbf\u2000-\u206f\u3000-\u303f\uff01-\uff0f\uff1a-\uff20]")
_unspaced = lazily(f"[{UNSPACED}]")
_THAI_VOWELS = "\u0e30-\u0e3a\u0e47-\u0e4b"
_syllables = lazily(
    f"""( [\u3041-\u309f]+ | [\u30a1-\u30ff]+                       # Japanese changes script between words
        | [\u0e40-\u0e44]?[\u0e01-\u0e2e][{_THAI_VOWELS}]*          # a Thai syllable,
          (?:[\u0e01-\u0e2e](?![{_THAI_VOWELS}]))?                  # which may end in a consonant
        | [{UNSPACED}] )""",
    re.VERBOSE,
)


def spaced(text: str) -> str:
    """In lower case, with spaces put into the scripts that have none: around each syllable, or run of kana."""
    text = _foreign_marks().sub(" ", _foreign_breaks().sub("\n", text.lower()))
    return " ".join(_syllables().split(text)) if _unspaced().search(text) else text


def plainly(text: str) -> bytes:
    """Words between spaces, and a clause to a line."""
    if not text.isascii():
        text = spaced(text)
    if "\\" in text:  # text inside JSON
        text = text.replace("\\n", "\n")
    return text.encode("utf-8", "replace").replace(b". ", b"\n ").translate(_STAND_INS)


def is_character(token: bytes) -> bool:
    """Is it one character of a script without spaces, and so only part of a word?"""
    return len(token) == 3 and token.isupper()


def words_of(text: str) -> set[int]:
    return set(map(crc32, plainly(text).split()))


def clauses_of(text: str) -> set[int]:
    """Words with a digit in them are left out: ids and figures do not change the wording."""
    between_digits = (b" %b " % plainly(text)).translate(_BROKEN_AT_DIGITS).split()
    wording = b"".join(map(bytes.strip, between_digits, _LETTERS))  # the letters that touch a digit are of its word
    return set(map(crc32, wording.translate(None, b"_").split(b"|"))) - {0}
