"""Where a step falls: in which model reply, and after how long a wait."""

from msgspec import Struct

from runguard.config.loop_fields import LOOKBACK
from runguard.engine.events import Reading
from runguard.engine.signals.recent import remember

LARGEST_BATCH = 24
"""More calls than this after one model step are a loop in code, or model steps have stopped being reported."""
RERUNS = 3
"""So is one call made again this often, each time after the last had finished."""
THINKING_S = 5.0
TOKENS_PER_S = 20
"""What a slow model needs for a reply. Where its time is not reported, so much of a pause is not waiting."""
TYPING_S = 60.0
BACKOFF = 1.4
CLOCK_ERROR_S = 0.001


class Pace(Struct):
    reply: int = 0
    """The number of the current model reply. Where no model steps are reported, each call is one."""
    batch: int = 0
    """The current reply's tool calls so far."""
    last_batch: int = 0
    reruns: int = 0
    has_model_steps: bool = False
    replies: dict[int, int] = {}
    """The reply that made each recent tool call, by the call's step."""
    at: float | None = None
    last_pause: float = 0.0
    last_success: int = -1
    wait_step: int = -1
    wait_s: float = 0.0

    def note(self, reading: Reading, shortest_wait_s: float) -> None:
        if reading.type == "model":
            self.has_model_steps = True
            self._next_reply()
        elif reading.type == "tool":
            self.reruns = self.reruns + 1 if self._is_rerun(reading) else 0
            if not self.has_model_steps or self.reruns >= RERUNS:
                self._next_reply()
                self.last_batch = 0
            elif self.batch >= LARGEST_BATCH:
                self._next_reply()
            self.batch += 1
            self.last_success = reading.index if reading.ok else self.last_success
            remember(self.replies, reading.index, self.reply, LOOKBACK + 1)
        if reading.at is not None and self.at is not None and reading.at - self.at >= shortest_wait_s / 2:
            waited = self._waited(reading, reading.at - self.at)
            if waited >= shortest_wait_s:
                self.wait_step, self.wait_s = reading.index, waited
        elif reading.tool is not None and reading.ok and reading.tool.wait_s >= shortest_wait_s:
            self.wait_step, self.wait_s = reading.index, reading.tool.wait_s
        self.at = reading.at

    @property
    def in_parallel(self) -> bool:
        """Is this reply a batch, or likely to become one?"""
        return self.batch > 1 or self.last_batch > 1

    def calls_since(self, step: int) -> int:
        return sum(index > step for index in self.replies)

    def has_succeeded_since(self, step: int) -> bool:
        return self.last_success > step

    def wait_since(self, step: int) -> float:
        """The seconds of the latest wait, if it came after this step."""
        return self.wait_s if self.wait_step > step else 0.0

    def _is_rerun(self, reading: Reading) -> bool:
        scores = reading.tool
        if scores is None or scores.outcome != "repeat" or scores.like != reading.index - 1:
            return False
        if reading.at is None or reading.duration is None or self.at is None:
            return False
        return reading.at - reading.duration >= self.at - CLOCK_ERROR_S

    def _next_reply(self) -> None:
        self.reply += 1
        self.batch, self.last_batch = 0, self.batch

    def _waited(self, reading: Reading, pause: float) -> float:
        if reading.type == "handoff":
            return 0.0
        if reading.type == "user":
            return pause - TYPING_S
        if not reading.ok:  # a slow failure is a timeout, unless the pauses grow
            last_pause, self.last_pause = self.last_pause, pause
            if reading.duration is None:
                return pause if pause >= BACKOFF * last_pause > 0 else 0.0
            pause -= reading.duration
        elif reading.type == "model":
            guess = THINKING_S + reading.output_tokens / TOKENS_PER_S
            return pause - (guess if reading.duration is None else reading.duration)
        return pause if self.has_model_steps else pause - THINKING_S
