"""What a session has used, for the caps."""

from typing import TYPE_CHECKING

from msgspec import Struct, field

if TYPE_CHECKING:
    from runguard.engine.events import Attempt, Reading


class Count(Struct, array_like=True):
    """Calls count from when they are let through, so that parallel ones cannot all slip under a cap."""

    started: int = 0
    finished: int = 0

    def finish(self) -> None:
        self.finished += 1
        if self.finished > self.started:  # reported with no check before it
            self.started = self.finished


class Totals(Struct, omit_defaults=True):
    model_calls: Count = field(default_factory=Count)
    tool_calls: Count = field(default_factory=Count)
    user_turns: int = 0
    attended_model_calls: int = 0
    """Model calls made before the last user turn."""
    chars: int = 0
    result_chars: int = 0
    cost_usd: float = 0.0
    dearest_call_usd: float = 0.0

    def start(self, attempt: "Attempt") -> None:
        if attempt.type == "model":
            self.model_calls.started += 1
        elif attempt.type == "tool":
            self.tool_calls.started += -1 if attempt.withdrawn else 1

    def finish(self, reading: "Reading") -> None:
        self.chars += reading.chars
        if reading.cost_usd:
            self.charge(reading.cost_usd)
        if reading.type == "tool":
            self.tool_calls.finish()
            self.result_chars += reading.chars
        elif reading.type == "model":
            self.model_calls.finish()
        elif reading.type == "user":
            self.user_turns += 1
            self.attended_model_calls = self.model_calls.started

    def charge(self, usd: float) -> None:
        # Rounded, so that ten calls at $0.10 reach a budget of $1.
        self.cost_usd = round((self.cost_usd + usd) * 1e12) / 1e12
        if usd > self.dearest_call_usd:
            self.dearest_call_usd = usd
