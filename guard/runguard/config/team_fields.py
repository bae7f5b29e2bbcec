"""Thresholds for teams of agents: handoffs, speakers, workflows and nesting."""

from dataclasses import dataclass

from runguard.config.setting import setting
from runguard.reasons import Reason


@dataclass(frozen=True, kw_only=True)
class TeamFields:
    max_depth: int = setting(
        5,
        "Deepest nesting",
        "How many levels of sub-agents may run below the first agent.",
        group=Reason.DEPTH_EXCEEDED,
        unit="levels",
        low=0,
        high=1000,
        cap=True,
    )
