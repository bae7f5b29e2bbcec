"""One tool keeps giving the same result: a `tool_spiral` if the calls are alike, and a `plugin_storm` if not."""

from msgspec import Struct

from runguard.config import BreakerConfig
from runguard.engine.events import Reading
from runguard.engine.rules.loops.pace import Pace
from runguard.engine.rules.streak import GRACE, Streak
from runguard.engine.signals.recent import remember
from runguard.engine.verdicts import Finding
from runguard.reasons import Reason


class Repeats(Struct, array_like=True):
    streak: Streak
    is_spiral: bool = False
    """Some call was like a recent one. Rewordings drift apart, so the later ones need not be."""

    def finding(self, tool: str, config: BreakerConfig) -> Finding | None:
        streak = self.streak
        if self.is_spiral:
            reason, field, limit = Reason.TOOL_SPIRAL, "spiral_min_repeats", config.spiral_min_repeats
            action = streak.action(limit, limit + GRACE)
            ending = " and brought nothing new" if config.require_progress_check else ""
            detail = f"{tool} was called {streak.calls} times with the same or similar arguments{ending}."
        else:
            reason, field, limit = Reason.PLUGIN_STORM, "max_plugin_repeats", config.max_plugin_repeats
            action = streak.action_past(limit)
            detail = f"{tool} has returned the same result {streak.calls} times."
        return streak.finding(reason, action, detail, field, limit, tool)


class Repetition(Struct):
    by_tool: dict[str, Repeats] = {}

    def count(self, reading: Reading, like: int, weight: float, pace: Pace, config: BreakerConfig) -> Repeats:
        repeats = self.by_tool.get(reading.name)
        if repeats is None:
            repeats = remember(self.by_tool, reading.name, Repeats(Streak.after(like)))
        repeats.streak.add(reading.index, pace.reply, weight)
        if not repeats.is_spiral and (reading.similarity or 0) >= config.spiral_similarity:
            repeats.is_spiral = pace.calls_since(like) <= config.spiral_window
        return repeats
