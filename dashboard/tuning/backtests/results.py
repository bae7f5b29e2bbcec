"""What a backtest found. "Before" is what was recorded, and "after" is under the edit."""

from datetime import datetime

from msgspec import Struct, field

from runguard.engine.verdicts import Verdict

MOST_LISTED = 200


class Stop(Struct):
    step: int
    reason: str
    shadow: bool

    @classmethod
    def of(cls, verdict: Verdict | None) -> "Stop | None":
        return cls(verdict.step, verdict.reason.value, verdict.shadow) if verdict else None


class Case(Struct, kw_only=True):
    """One session."""

    id: int
    session_id: str
    agent: str
    before: Stop | None
    after: Stop | None
    cut_usd: float
    cut_short: bool
    """It really was stopped, so what it would have done next is unknown."""
    earlier_edit: bool
    """The config that is saved now already gives this outcome."""
    mark: str
    """`right` or `wrong`, where someone marked a trip in it."""


class Cases(Struct):
    """The count is whole; the latest 200 are listed."""

    count: int = 0
    by_this_edit: int = 0
    """Those that would fare otherwise under the config that is saved now."""
    sessions: list[Case] = []

    @property
    def by_earlier_edits(self) -> int:
        return self.count - self.by_this_edit

    def add(self, case: Case) -> None:
        self.count += 1
        self.by_this_edit += not case.earlier_edit
        if len(self.sessions) < MOST_LISTED:
            self.sessions.append(case)


class Result(Struct, kw_only=True):
    """Counts are of sessions. A stop in shadow counts as a stop, and again under `shadow_before` or `shadow_after`."""

    sessions: int = 0
    steps: int = 0
    stopped_before: int = 0
    stopped_after: int = 0
    shadow_before: int = 0
    shadow_after: int = 0
    steered_before: int = 0
    steered_after: int = 0
    cut_usd: float = 0.0
    """What was spent after the stops that the edit gives."""
    newly_stopped: Cases = field(default_factory=Cases)
    no_longer_stopped: Cases = field(default_factory=Cases)
    newly_enforced: Cases = field(default_factory=Cases)
    stopped_sooner: Cases = field(default_factory=Cases)
    stopped_later: Cases = field(default_factory=Cases)
    wrong_passing: Cases = field(default_factory=Cases)
    wrong_still_tripping: Cases = field(default_factory=Cases)
    right_passing: Cases = field(default_factory=Cases)
    right_still_tripping: Cases = field(default_factory=Cases)
    not_backtested: list[str] = []
    """Edited fields whose effect history cannot show."""


class Progress(Struct, kw_only=True):
    """All that is needed to carry on, in any process."""

    result: Result = field(default_factory=Result)
    total: int = 0
    reached: tuple[datetime, int] | None = None
    """The start and the key of the oldest session judged."""
    done: bool = False
