"""The first stage: read a step's text, and keep only names and numbers."""

from msgspec import Struct, field

from runguard.engine.events import Reading
from runguard.engine.signals.talk.memory import TalkMemory
from runguard.engine.signals.tools.memory import ToolMemory
from runguard.engine.steps import Step


class Assessor(Struct):
    """Takes steps whose `result` is text or None and whose `args` are plain JSON values."""

    steps: int = 0
    tools: ToolMemory = field(default_factory=ToolMemory)
    talk: TalkMemory = field(default_factory=TalkMemory)

    def forget_text(self) -> None:
        """Until this is called it keeps short samples of text, which it may never need to read."""
        self.tools.forget_text()

    def assess(self, step: Step) -> Reading:
        index = self.steps
        self.steps += 1
        return Reading(
            index=index,
            type=step.type,
            at=step.at,
            duration=step.duration,
            agent=step.agent or "",
            name=step.name or step.to or step.model or "",
            depth=step.depth or 0,
            via=step.via,
            ok=step.ok,
            chars=len(step.result or step.text or ""),
            tool=self.tools.assess(step, index) if step.captured else None,
            talk=self.talk.assess(step, index),
        )
