"""Thresholds for loops of tool calls."""

from dataclasses import dataclass

from runguard.config.setting import setting
from runguard.reasons import Reason


@dataclass(frozen=True, kw_only=True)
class LoopFields:
    require_progress_check: bool = setting(
        True,
        "Count only fruitless repeats",
        "A repeat counts only when its result brought nothing new. Off, every repeat counts.",
    )
    spiral_min_repeats: int = setting(
        4,
        "Similar calls before steering",
        "Similar calls to one tool, with nothing new in their results, at which the model is told.",
        group=Reason.TOOL_SPIRAL,
        unit="calls",
        low=2,
        high=1000,
        per_tool=True,
    )
    spiral_similarity: float = setting(
        0.5,
        "Argument similarity",
        "How alike two calls' arguments must be to count as the same question.",
        group=Reason.TOOL_SPIRAL,
        low=0,
        high=1,
        per_tool=True,
    )
