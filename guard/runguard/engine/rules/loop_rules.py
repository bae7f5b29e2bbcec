"""The rules for loops of tool calls."""

from collections.abc import Iterator

from msgspec import Struct

from runguard.config import Policy
from runguard.engine.events import Reading
from runguard.engine.verdicts import Finding


class LoopRules(Struct):
    since: int = 0
    """The index of the first step that counts: what came before it is no evidence."""

    def observe(self, reading: Reading, policy: Policy) -> Iterator[Finding]:
        yield from ()
