"""What RunGuard keeps of a span."""

from collections.abc import Callable
from typing import Literal

from msgspec import Struct

from runguard.engine.steps import Step

Kind = Literal["model", "tool", "agent", "other"]


class Span(Struct, kw_only=True, omit_defaults=True):
    trace: str
    id: str
    parent: str = ""
    start: float
    end: float
    """Unix times."""
    service: str = ""
    scope: str = ""
    """The instrumentation that made it."""
    kind: Kind = "other"
    agent: str = ""
    conversation: str = ""
    thread: str = ""
    """The same for all model calls that carry on one message history."""
    input: str = ""
    """What an agent, or the trace as a whole, was asked."""
    step: Step | None = None
    """The call that the span stands for. Its `args` are JSON text."""
    call_id: str = ""
    prompted_by: list[tuple[str, Step]] = []
    """The tool results, by call id, and the user turns that end a model call's prompt."""
    replies: int = 0
    """How many earlier replies that prompt holds."""

    def rewrite_text(self, rewrite: Callable[[str], str]) -> None:
        self.input = self.input and rewrite(self.input)
        for _, step in [("", self.step), *self.prompted_by]:
            if step is not None:
                step.text = step.text and rewrite(step.text)
                step.args = step.args and rewrite(step.args)
                step.result = step.result and rewrite(step.result)
