"""Turns whatever an agent passes into text and numbers that the engine and the wire accept."""

import math
import reprlib
from traceback import format_exception_only
from typing import Any

import msgspec
from isal import isal_zlib

NAME_CHARS = 200
LARGEST = 10**12

_sketch = reprlib.Repr()
_sketch.maxstring = _sketch.maxother = 500
_sketch.maxdict = _sketch.maxlist = _sketch.maxtuple = _sketch.maxset = 12
_sketch.maxlevel = 3


def storable(text: str) -> str:
    """The text with NULs and lone surrogates replaced: databases and encoders refuse them."""
    if not text.isascii():
        text = text.encode("utf-8", "replace").decode()
    return text.replace("\0", "\ufffd")


def name_of(value: object) -> str:
    if type(value) is str and len(value) <= NAME_CHARS and value.isprintable():
        return value
    return storable(text_of(value)[:NAME_CHARS])


def text_of(value: Any) -> str:
    """Text as it is, an exception by its type and message, and anything else as JSON."""
    if isinstance(value, str):
        return str.__str__(value)  # a subclass, such as a template engine's, would not encode
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if isinstance(value, BaseException):
        return "".join(format_exception_only(value)).strip()
    return json_of(value)


def json_of(value: Any) -> str:
    try:
        return _encoder.encode(value).decode()
    except Exception:  # cyclic, too deep, odd keys or lone surrogates
        return _encoder.encode(_sketched(value)).decode()


def plain(value: Any) -> tuple[Any, str]:
    """A copy made of JSON's own types, and its JSON."""
    try:
        encoded = _encoder.encode(value)
        return _decoder.decode(encoded), encoded.decode()
    except Exception:
        return plain(_sketched(value))


def checksum_of(value: Any) -> int:
    """The same in every process. 0 for a value that cannot be encoded."""
    try:
        return isal_zlib.crc32(msgspec.msgpack.encode(value, enc_hook=_describe))
    except Exception:
        return 0


def amount(value: Any) -> float | None:
    """A finite number that is not negative, or None for anything else."""
    if value is None:
        return None
    if type(value) is not float and type(value) is not int:
        try:
            value = math.fsum([value])  # takes a Decimal or NumPy's numbers and, unlike float(), no text
        except Exception:
            return None
    if 0 <= value <= LARGEST:
        return value
    return LARGEST if LARGEST < value < math.inf else None


def count(value: Any) -> int | None:
    if value is None or (type(value) is int and 0 <= value <= LARGEST):
        return value
    number = amount(value)
    return None if number is None else int(number)


def _sketched(value: Any) -> str:
    try:
        return storable(_sketch.repr(value))
    except Exception:
        return f"<{type(value).__name__}>"


def _describe(value: Any) -> Any:
    """What stands for an object that JSON has no form for."""
    if isinstance(value, str):
        return text_of(value)
    if isinstance(value, BaseException):
        return storable(text_of(value))
    if hasattr(type(value), "model_dump"):
        return value.model_dump()
    return storable(repr(value))


_encoder = msgspec.json.Encoder(enc_hook=_describe)
_decoder = msgspec.json.Decoder()
