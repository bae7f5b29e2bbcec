"""Stretches of time, and their division into the bars of a chart by the reader's clock."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cached_property
from itertools import pairwise

from django.utils import timezone

MINUTE, HOUR, DAY = timedelta(minutes=1), timedelta(hours=1), timedelta(days=1)
BAR_WIDTHS = [
    *(count * MINUTE for count in (1, 2, 5, 15, 30)),
    *(count * HOUR for count in (1, 3, 6, 12)),
    *(count * DAY for count in (1, 3, 7, 28, 91, 364)),
]
MOST_BARS = 36
MINUTES_COUNTED = 35 * HOUR
"""Further back, `history.figures` counts by the quarter of an hour."""
EPOCH = datetime.fromtimestamp(0, UTC)


@dataclass(frozen=True)
class Period:
    """From `start` up to, but not including, `end`. Both are in UTC, where a difference is elapsed time."""

    start: datetime
    end: datetime

    @classmethod
    def last(cls, span: timedelta) -> "Period":
        """Up to the end of the rollup that is being filled now."""
        now = timezone.now()
        end = cls(now - span, now).widened().end
        return cls(end - span, end)

    def widened(self) -> "Period":
        """To the edges of the rollups, so that its figures and its rows agree, and those of the period before."""
        grain = self._grain
        return Period(self.start - (self.start - EPOCH) % grain, self.end + (EPOCH - self.end) % grain)

    @property
    def _grain(self) -> timedelta:
        return MINUTE if timezone.now() - self.previous.start < MINUTES_COUNTED else 15 * MINUTE

    @property
    def previous(self) -> "Period":
        return Period(self.start - (self.end - self.start), self.start)

    @cached_property
    def bar_width(self) -> timedelta:
        fitting = (width for width in BAR_WIDTHS if (self.end - self.start) / width <= MOST_BARS)
        return max(self._grain, next(fitting, BAR_WIDTHS[-1]))

    @cached_property
    def edges(self) -> list[datetime]:
        """Where bars begin and end: on the local hour or midnight, so a day may have 23 or 25 hours."""
        edge = timezone.localtime(self.start).replace(hour=0, minute=0)
        if self.bar_width <= HOUR:  # in elapsed time, so that the hour that a clock repeats gets its own bar
            edge = edge.astimezone(UTC)
        inner = set()
        while (instant := edge.astimezone(UTC)) < self.end:
            if instant > self.start:
                inner.add(instant)
            edge += self.bar_width
        return [self.start, *sorted(inner), self.end]

    @property
    def bars(self) -> list["Period"]:
        return [Period(start, end) for start, end in pairwise(self.edges)]

    @property
    def parameters(self) -> dict[str, str]:
        """As it stands in a URL."""
        return {"since": _instant(self.start), "until": _instant(self.end)}


def _instant(when: datetime) -> str:
    return when.isoformat().replace("+00:00", "Z")
