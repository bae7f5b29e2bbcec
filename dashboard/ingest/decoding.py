"""Reads a batch, keeping all of it that can be read."""

from collections import Counter
from typing import Any

import msgspec
from msgspec import Raw, Struct

from runguard.journal import Entry
from runguard.transport.wire import Batch, Slice

UNREADABLE = (msgspec.ValidationError, UnicodeDecodeError, RecursionError)

_whole = msgspec.msgpack.Decoder(Batch)


class _Envelope(Struct):
    writer: str
    sequence: int
    slices: list[Raw]
    dropped: dict[str, int] = {}


def decode_batch(body: bytes) -> Batch:
    """An entry that cannot be read, as from a newer SDK, is counted as dropped."""
    try:
        return _whole.decode(body)
    except UNREADABLE:
        envelope = msgspec.msgpack.decode(body, type=_Envelope)
    dropped, slices = Counter(envelope.dropped), []
    for raw in envelope.slices:
        fields = _read(raw, dict[str, Raw]) or {}
        entries = [_read(entry, Entry) for entry in _read(fields.pop("entries", b""), list[Raw]) or []]
        names = {name: fields[name] for name in ("agent", "session_id") if name in fields}
        piece = _read(msgspec.msgpack.encode(fields), Slice) or _read(msgspec.msgpack.encode(names), Slice)
        if piece is not None:
            piece.entries = [entry for entry in entries if entry is not None]
            dropped[piece.agent] += len(entries) - len(piece.entries)
            slices.append(piece)
    return Batch(writer=envelope.writer, sequence=envelope.sequence, slices=slices, dropped=dict(+dropped))


def _read(raw: Raw | bytes, type: Any) -> Any:
    try:
        return msgspec.msgpack.decode(raw, type=type)
    except (msgspec.DecodeError, *UNREADABLE):
        return None
