"""The last stage: whether a session may go on."""

from typing import Literal

from msgspec import Struct

from runguard.config import BreakerConfig
from runguard.engine.verdicts import Verdict

CircuitState = Literal["closed", "open", "half_open"]


class Circuit(Struct, omit_defaults=True):
    state: CircuitState = "closed"
    trip: Verdict | None = None
    """The stop that opened it."""
    opened_at: float | None = None
    cooldown_s: float = 0.0

    def open(self, trip: Verdict, at: float | None, config: BreakerConfig) -> None:
        failed_probe = self.state == "half_open"
        wait = self.cooldown_s * config.backoff_multiplier if failed_probe else config.reset_timeout_s
        self.cooldown_s = min(wait, max(config.max_cooldown_s, config.reset_timeout_s))
        self.state, self.trip, self.opened_at = "open", trip, at

    def wait_until(self, at: float | None) -> None:
        """Let time pass. Without timestamps it never does, and an open circuit waits for a user turn."""
        if self.state != "open" or at is None:
            return
        if self.opened_at is None:
            self.opened_at = at
        elif at - self.opened_at >= self.cooldown_s:
            self.state = "half_open"

    def close(self) -> None:
        self.state, self.trip, self.opened_at = "closed", None, None
