"""Streams the JSON values in a file: JSON Lines, one document, or a top-level array, gzipped or not."""

import gzip
import io
import json
import re
import zlib
from collections.abc import Iterator
from typing import Any, NamedTuple

CHUNK_CHARS = 1 << 18
GZIP_MAGIC = b"\x1f\x8b"
_CONTENT = re.compile(r"[^\s,\ufeff]")
_decoder = json.JSONDecoder()


class Record(NamedTuple):
    line: int
    value: Any = None
    array: int | None = None
    """Numbers the top-level array that holds it, if one does."""
    problem: str | None = None


def records_in(file: io.BufferedReader) -> Iterator[Record]:
    """A value that cannot be read is a record with a `problem`; reading goes on at the next."""
    content: Any = gzip.GzipFile(fileobj=file) if file.peek(2).startswith(GZIP_MAGIC) else file
    encoding = json.detect_encoding(content.peek(4)[:4])
    text = io.TextIOWrapper(content, encoding=encoding, errors="surrogateescape")
    return _Scanner(text).records()


class _Scanner:
    def __init__(self, text: io.TextIOWrapper) -> None:
        self._text = text
        self._buffer = ""
        self._at = 0
        self._line = 1
        self._indent: str | None = ""
        """The space before the position on its line; None where other text precedes it."""
        self._broken: str | None = None

    def records(self) -> Iterator[Record]:
        array, arrays = None, 0
        while first := self._next_character():
            if first == "[" and array is None:
                array = arrays = arrays + 1
                self._advance(self._at + 1)
            elif first == "]" and array is not None:
                array = None
                self._advance(self._at + 1)
            else:
                line = self._line
                try:
                    yield Record(line, self._value(), array)
                except (ValueError, RecursionError) as error:
                    yield Record(line, array=array, problem=self._explained(error))
                    if not self._skip_record(first):
                        array = None
        if self._broken or array is not None:
            yield Record(self._line, problem=self._broken or "the file ends before its list is closed")

    def _value(self) -> Any:
        while True:
            try:
                value, end = _decoder.raw_decode(self._buffer, self._at)
            except json.JSONDecodeError as error:
                # No JSON token spans lines, so only an error on the last line read may be for want of more text.
                if self._buffer.find("\n", error.pos) >= 0 or not self._read():
                    raise
            else:
                if not self._buffer.isascii():
                    self._buffer[self._at : end].encode()  # raises for bytes that were not UTF-8
                self._advance(end)
                return value

    def _explained(self, error: Exception) -> str:
        if isinstance(error, json.JSONDecodeError):
            line = self._line + self._buffer.count("\n", self._at, error.pos)
            return f"not valid JSON: {error.msg.removesuffix(' at')} (line {line})"
        if isinstance(error, UnicodeError):
            return "the text is not UTF-8; save the file as UTF-8"
        return "the JSON is nested too deeply" if isinstance(error, RecursionError) else str(error)

    def _skip_record(self, first: str) -> bool:
        """Move to the next line that starts as the bad record did, or as a new value. True in the former case."""
        sibling = re.escape(self._indent + first) if self._indent is not None and first in "{[" else "(?!)"
        start = re.compile(rf"\n(?:({sibling})|[{{\[])")
        while not (found := start.search(self._buffer, self._at)):
            self._advance(max(self._at, self._buffer.rfind("\n")))
            if not self._read():
                self._advance(len(self._buffer))
                return False
        self._advance(found.start() + 1)
        return found[1] is not None

    def _next_character(self) -> str:
        while not (found := _CONTENT.search(self._buffer, self._at)):
            if not self._read():
                return ""
        self._advance(found.start())
        return found[0]

    def _advance(self, to: int) -> None:
        last_break = self._buffer.rfind("\n", self._at, to)
        if last_break >= 0:
            self._line += self._buffer.count("\n", self._at, to)
            self._at, self._indent = last_break + 1, ""
        if self._indent is not None:
            passed = self._buffer[self._at : to]
            self._indent = None if passed.strip() else self._indent + passed
        self._at = to

    def _read(self) -> bool:
        """Read more text: as much again as is pending, so that a long value is parsed only a few times."""
        wanted, pieces = max(CHUNK_CHARS, len(self._buffer) - self._at), []
        try:
            # In small pieces, so that a cut-off archive gives all that it holds.
            while wanted > 0 and not self._broken and (piece := self._text.read(io.DEFAULT_BUFFER_SIZE)):
                pieces.append(piece)
                wanted -= len(piece)
        except (OSError, EOFError, UnicodeError, zlib.error) as error:
            self._broken = f"the file is damaged from here on: {error}"
        if pieces:
            self._buffer, self._at = self._buffer[self._at :] + "".join(pieces), 0
        return bool(pieces)
