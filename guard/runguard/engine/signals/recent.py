"""A bounded memory of hashes."""

from msgspec import Struct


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
