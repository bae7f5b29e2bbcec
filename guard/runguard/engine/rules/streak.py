"""A count of wasted attempts, with the steps that it rests on."""

from msgspec import Struct

from runguard.engine.verdicts import Action, Finding
from runguard.reasons import Reason

STEPS_KEPT = 24
GRACE = 2
"""Attempts between the steering and the stop."""


class Streak(Struct, array_like=True):
    """A model cannot react within one reply, so each reply counts once, by its most wasteful call."""

    count: float = 0.0
    calls: int = 0
    steps: list[int] = []
    reply: int = -1
    charged: float = 0.0
    """What that reply has added so far."""

    @classmethod
    def after(cls, first: int) -> "Streak":
        """A streak whose first attempt, a reasonable one, was this step."""
        return cls(1.0, 1, [first])

    def add(self, step: int, reply: int, weight: float) -> None:
        charged = self.charged if reply == self.reply else 0.0
        self.count = round(self.count + max(0.0, weight - charged), 3)
        self.reply, self.charged = reply, max(weight, charged)
        self.calls += 1
        self.steps.append(step)
        del self.steps[:-STEPS_KEPT]

    def action(self, steer_at: float, stop_at: float) -> Action | None:
        return "stop" if self.count >= stop_at else "steer" if self.count >= steer_at else None

    def action_past(self, allowed: int) -> Action | None:
        """For a limit that says how many attempts are allowed."""
        return self.action(max(1, allowed + 1 - GRACE), allowed + 1)

    def finding(
        self, reason: Reason, action: Action | None, detail: str, field: str, limit: float, subject: str
    ) -> Finding | None:
        if action is None:
            return None
        value, steps = round(self.count, 2), list(self.steps)
        return Finding(
            reason=reason,
            action=action,
            detail=detail,
            field=field,
            limit=limit,
            value=value,
            subject=subject,
            steps=steps,
        )
