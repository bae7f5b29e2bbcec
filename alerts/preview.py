"""When a rule would have fired in the stored history."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import pairwise

from django.utils import timezone

from alerts.lifecycle import next_state
from alerts.metrics import METRICS
from alerts.metrics.metric import Timeline
from alerts.models import Group, Incident, Rule

PERIOD = timedelta(days=30)
State = Incident.State


@dataclass
class Firing:
    group: Group
    fired_at: datetime
    peak: float
    resolved_at: datetime | None = None

    @property
    def duration_s(self) -> float:
        return ((self.resolved_at or timezone.now()) - self.fired_at).total_seconds()


@dataclass
class Preview:
    start: datetime
    end: datetime
    firings: list[Firing]
    """Newest first."""
    highest: float
    """The value's peak, whether or not it fired."""


def preview(rule: Rule) -> Preview:
    end = timezone.now()
    history = METRICS[rule.metric].history(rule, max(end - PERIOD, rule.project.kept_since()), end)
    firings = [
        firing for group, timeline in history.timelines.items() for firing in _replay(rule, group, timeline, end)
    ]
    highest = max((value for timeline in history.timelines.values() for _, value in timeline), default=0)
    return Preview(history.start, end, sorted(firings, key=lambda firing: firing.fired_at, reverse=True), highest)


def _replay(rule: Rule, group: Group, timeline: Timeline, end: datetime) -> Iterator[Firing]:
    """Each firing is given when it begins, and filled in afterwards."""
    state: str | None = None
    since, firing = 0.0, None
    waits: dict[str | None, int] = {State.PENDING: rule.for_s, State.RECOVERING: rule.keep_firing_s}
    changes = [change for change in timeline if change[0] < end.timestamp()]
    for (time, value), (until, _) in pairwise([*changes, (end.timestamp(), 0)]):
        lasted_s = time - since
        while True:
            if (new := next_state(rule, state, lasted_s, value)) != state:
                state, since = new, time
            if state == State.FIRING and firing is None:
                yield (firing := Firing(group, datetime.fromtimestamp(time, UTC), value))
            if firing:
                firing.peak = max(firing.peak, value)
                if state == State.RESOLVED:
                    firing.resolved_at, firing, state = datetime.fromtimestamp(time, UTC), None, None
            if state not in waits or since + waits[state] >= until:
                break
            time, lasted_s = since + waits[state], waits[state]  # a timer runs out before the value changes again
