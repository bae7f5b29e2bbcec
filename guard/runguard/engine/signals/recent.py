"""Bounded memories."""

from typing import TypeVar

from msgspec import Struct

K = TypeVar("K")
V = TypeVar("V")
NAMES_REMEMBERED = 32


class Recent(Struct, array_like=True):
    """A set that remembers at least the last `size` hashes that it learned, and about twice that at most."""

    size: int
    newer: set[int] = set()
    older: set[int] = set()

    def __contains__(self, item: int) -> bool:
        return item in self.newer or item in self.older

    def unknown(self, items: set[int]) -> set[int]:
        return items - self.newer - self.older

    def learn(self, items: set[int]) -> None:
        self.newer |= items
        if len(self.newer) > self.size:
            self.newer, self.older = set(), self.newer


def remember(latest: dict[K, V], key: K, value: V, most: int = NAMES_REMEMBERED) -> V:
    """Make this the dict's newest item, forgetting the oldest once there are too many."""
    latest.pop(key, None)
    latest[key] = value
    if len(latest) > most:
        del latest[next(iter(latest))]
    return value
