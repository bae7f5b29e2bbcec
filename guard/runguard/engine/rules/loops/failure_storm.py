"""One tool or model keeps failing."""

from msgspec import Struct, field

from runguard.config import BreakerConfig
from runguard.engine.events import Reading
from runguard.engine.rules.loops.waste import Waste
from runguard.engine.rules.streak import GRACE, Streak
from runguard.engine.signals.recent import remember
from runguard.engine.verdicts import Finding
from runguard.reasons import Reason


class Record(Struct, array_like=True):
    """One tool's or model's, from its first failure."""

    streak: Streak = field(default_factory=Streak)
    """Failures since its last success or new error."""
    failed_at: float | None = None
    latest: list[int | None] = []
    """Its latest calls: the step of each that failed, and None for the others."""
    over_rate: Streak = field(default_factory=Streak)

    def note(self, failed_step: int | None, config: BreakerConfig) -> None:
        self.latest = [*self.latest, failed_step][-config.fail_rate_window :]

    @property
    def failed(self) -> list[int]:
        return [step for step in self.latest if step is not None]

    def goes_by_rate(self, config: BreakerConfig) -> bool:
        """Is there a limit for it, and failures that one streak does not explain?"""
        return config.max_fail_rate is not None and self.streak.calls < len(self.failed)

    def finding(self, name: str, reply: int, config: BreakerConfig) -> Finding | None:
        if config.max_fail_rate is not None and self.goes_by_rate(config):
            return self._rate_finding(name, self.failed, reply, config.max_fail_rate, config.fail_rate_window)
        streak, limit = self.streak, config.max_consecutive_fails
        detail = f"{name} has failed {streak.calls} times in a row." if streak.calls > 1 else f"{name} has failed."
        action = streak.action_past(limit)
        return streak.finding(Reason.FAILURE_STORM, action, detail, "max_consecutive_fails", limit, name)

    def _rate_finding(self, name: str, failed: list[int], reply: int, limit: float, window: int) -> Finding | None:
        rate = len(failed) / window
        if rate <= limit:
            self.over_rate = Streak()
            return None
        self.over_rate.add(failed[-1], reply, 1.0)
        return Finding(
            reason=Reason.FAILURE_STORM,
            action="stop" if self.over_rate.count > GRACE else "steer",
            detail=f"{len(failed)} of the last {len(self.latest)} calls to {name} have failed.",
            field="max_fail_rate",
            limit=limit,
            value=round(rate, 2),
            subject=name,
            steps=failed,
        )


class FailureStorm(Struct):
    by_name: dict[str, Record] = {}

    @property
    def goes_on(self) -> bool:
        """Has some error come again, with no success or new error since?"""
        return any(record.streak.calls > 1 for record in self.by_name.values())

    def has_lapsed(self, reading: Reading, config: BreakerConfig) -> bool:
        """Is its last failure too long ago to count?"""
        record = self.by_name.get(reading.name)
        if record is None or record.failed_at is None or reading.at is None:
            return False
        return reading.at - record.failed_at > config.fail_window_s

    def failed(self, reading: Reading, waste: Waste, reply: int, config: BreakerConfig) -> Record:
        if reading.name not in self.by_name or self.has_lapsed(reading, config):
            remember(self.by_name, reading.name, Record())
        record = self.by_name[reading.name]
        if not waste.repeats and reply != record.streak.reply:
            record.streak = Streak()
        record.streak.add(reading.index, reply, waste.weight if record.streak.count else 1.0)
        record.failed_at = reading.at
        record.note(reading.index, config)
        return record

    def succeeded(self, name: str, config: BreakerConfig) -> None:
        if record := self.by_name.get(name):
            record.streak = Streak()
            record.note(None, config)

    def end_streaks(self) -> None:
        """The run got somewhere by other means, so it can do without what fails."""
        for record in self.by_name.values():
            if record.streak.calls:
                record.streak = Streak()
