"""Keeps the two ends of a huge list or dict, so that reading it costs no more than reading a huge text."""

from itertools import chain, islice
from typing import Any

from runguard.values import checksum_of

HUGE = 500_000
KEPT = 50_000
CHECKED = 2_000_000
"""In characters of JSON, roughly. This much goes into a checksum, so that a change in what is left out still shows."""
FEW = 16
DEPTH = 4
SMALL_VALUE = 8


def abridged(value: Any) -> tuple[Any, int]:
    """The value or, if it is huge, a copy without its middle; and about how many characters were left out."""
    if _size(value, DEPTH, samples=1) <= HUGE or (size := _size(value, DEPTH)) <= HUGE:
        return value, 0
    ends = _ends(value, KEPT, DEPTH, checksum_of(_ends(value, CHECKED, DEPTH)))
    return ends, max(0, size - _size(ends, DEPTH))


def _size(value: Any, depth: int, samples: int = FEW) -> int:
    """Many items count as so many of the median sample, so one long item never passes for all."""
    kind = type(value)
    if kind is str or kind is bytes:
        return len(value)
    if not depth or (kind is not dict and kind is not list and kind is not tuple) or not value:
        return SMALL_VALUE
    if kind is dict:
        items = value.values() if len(value) <= FEW else islice(value.values(), samples)
    else:
        items = value[:: -(-len(value) // samples)]
    sizes = [len(item) if type(item) is str else _size(item, depth - 1, samples) for item in items]
    size = sum(sizes) if len(sizes) == len(value) else len(value) * sorted(sizes)[len(sizes) // 2]
    return size + len(value) * (SMALL_VALUE if kind is dict else 1)


def _ends(value: Any, room: int, depth: int, checksum: int = 0) -> Any:
    size = _size(value, depth)
    if size <= max(room, SMALL_VALUE):
        return value
    mark = f"[{len(value):,} in all, checksum {checksum:08x}]"
    if isinstance(value, str | bytes):
        return f"{value[: room // 2]!s} {mark} {value[len(value) - room // 2 :]!s}"
    keep = max(len(value) * room // size, FEW) // 2
    kept: Any = value
    if len(value) > 2 * keep and isinstance(value, dict):  # no list of pairs: so many would set off the collector
        tail = dict(islice(reversed(value.items()), keep))
        kept = dict(chain(islice(value.items(), keep), [(mark, "")], reversed(tail.items())))
    elif len(value) > 2 * keep:
        kept = [*value[:keep], mark, *value[-keep:]]
    if 2 * keep > FEW:
        return kept
    share = room // len(kept)  # so few items that they are long themselves
    if isinstance(kept, dict):
        return {key: _ends(item, share, depth - 1, checksum) for key, item in kept.items()}
    return [_ends(item, share, depth - 1, checksum) for item in kept]
