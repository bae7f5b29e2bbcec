"""The rules for loops of tool calls."""

from collections.abc import Iterator

from msgspec import Struct

from runguard.config import Policy
from runguard.engine.events import Reading
from runguard.engine.verdicts import Finding
from runguard.reasons import Reason


class LoopRules(Struct):
    since: int = 0
    """The index of the first step that counts: what came before it is no evidence."""
    spiral: list[int] = []

    def observe(self, reading: Reading, policy: Policy) -> Iterator[Finding]:
        scores, tool = reading.tool, policy.tool(reading.name)
        if scores is None or tool.exempt or tool.polling:
            return
        config = tool.config
        stale = scores.novelty == 0 or not config.require_progress_check
        if scores.like is None or scores.like < self.since or scores.similarity < config.spiral_similarity or not stale:
            self.spiral = []
            return
        self.spiral = [*(self.spiral or [scores.like])[-1002:], reading.index]
        calls, limit = len(self.spiral), config.spiral_min_repeats
        if calls >= limit:
            yield Finding(
                reason=Reason.TOOL_SPIRAL,
                action="stop" if calls >= limit + 2 else "steer",
                detail=f"{reading.name} was called {calls} times with much the same arguments and nothing new.",
                field="spiral_min_repeats",
                limit=limit,
                value=calls,
                subject=reading.name,
                steps=list(self.spiral),
            )
