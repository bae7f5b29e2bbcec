"""The rules for teams of agents."""

from collections.abc import Iterator

from msgspec import Struct

from runguard.config import Policy
from runguard.engine.events import Attempt, Reading
from runguard.engine.rules.depth_exceeded import check_depth
from runguard.engine.verdicts import Finding


class TeamRules(Struct):
    since: int = 0
    """The index of the first step that counts: what came before it is no evidence."""

    def admit(self, attempt: Attempt, policy: Policy) -> Iterator[Finding]:
        """Asked before each handoff."""
        return check_depth(attempt, policy.config)

    def observe(self, reading: Reading, policy: Policy) -> Iterator[Finding]:
        yield from ()
