"""Slides a window over stored history, for the preview."""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from datetime import datetime
from heapq import merge
from itertools import groupby
from operator import itemgetter
from typing import Any

from django.db.models import QuerySet

from alerts.metrics.metric import Timeline
from alerts.models import Group

MOST_ROWS = 50_000
Sample = tuple[float, float]
"""A Unix time and an amount."""


def latest(rows: QuerySet, start: datetime, when: str, *fields: str) -> tuple[datetime, list[tuple[Any, ...]]]:
    """When the period that they cover begins, and the newest rows since `start`: oldest first, led by a Unix time."""
    found = list(rows.filter(**{f"{when}__gte": start}).order_by(f"-{when}").values_list(when, *fields)[:MOST_ROWS])
    covered = found[-1][0] if len(found) == MOST_ROWS else start
    return covered, [(time.timestamp(), *rest) for time, *rest in reversed(found)]


def by_group(samples: Iterable[tuple[Group | None, float, float]]) -> dict[Group, list[Sample]]:
    groups = defaultdict(list)
    for group, time, amount in samples:
        if group:
            groups[group].append((time, amount))
    return groups


def sliding_sum(samples: list[Sample], window_s: float) -> Timeline:
    total, timeline = 0.0, []
    changes = merge(samples, ((time + window_s, -amount) for time, amount in samples), key=itemgetter(0))
    for time, together in groupby(changes, itemgetter(0)):
        total += sum(amount for _, amount in together)
        timeline.append((time, round(total, 6)))
    return timeline


def sliding_max(samples: list[Sample], window_s: float) -> Timeline:
    contenders: deque[Sample] = deque()
    timeline = []
    for time, amount in merge(samples, ((time + window_s, 0) for time, _ in samples), key=itemgetter(0)):
        while contenders and contenders[-1][1] <= amount:
            contenders.pop()
        contenders.append((time, amount))
        while contenders[0][0] + window_s <= time:
            contenders.popleft()
        timeline.append((time, contenders[0][1]))
    return timeline


def side_by_side(first: Timeline, second: Timeline) -> Iterator[tuple[float, float, float]]:
    """Both values, at each time that either changed."""
    values = [0.0, 0.0]
    changes = merge(((time, 0, value) for time, value in first), ((time, 1, value) for time, value in second))
    for time, together in groupby(changes, itemgetter(0)):
        for _, which, value in together:
            values[which] = value
        yield time, values[0], values[1]
