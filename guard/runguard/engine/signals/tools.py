from msgspec import Struct

from runguard.engine.signals.tool_scores import ToolScores
from runguard.engine.steps import Step


class ToolMemory(Struct):
    def assess(self, step: Step, index: int) -> ToolScores | None:
        """Sees every step, and scores the tool calls."""
        return ToolScores() if step.type == "tool" else None
