"""Totals over any period, from the rollups.

Times are taken to the minute, or to the quarter of an hour where they are over a day and a half ago. A period's
start is rounded down and its end up.
"""

import math
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from itertools import pairwise
from typing import Any

from django.db.models import Case, Count, Expression, QuerySet, Value, When
from msgspec import Struct

from dashboard.accounts.models import Project
from dashboard.database import fetch, marks
from dashboard.history.models import Agent, Trip
from dashboard.history.rollups import DAY, HOUR, MEASURES, MINUTE, MINUTES_KEPT_S, QUARTER, WIDTHS
from dashboard.history.tally import moment
from runguard.transport.wire import DailySpend

Agents = Iterable[Agent | int] | None

RUNS_PER_QUERY = 400
"""SQLite allows 500 in a union."""
# PostgreSQL would sum whole numbers to decimals.
_SUMS = ", ".join(f"SUM({name})" if name.endswith("usd") else f"CAST(SUM({name}) AS BIGINT)" for name in MEASURES)


class Figures(Struct):
    sessions: int = 0
    """That started in the period. The next three are shares of these."""
    steered_sessions: int = 0
    stopped_sessions: int = 0
    shadow_stopped_sessions: int = 0
    steps: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost_usd: float = 0.0
    waste_usd: float = 0.0

    def add(self, measures: Iterable[float]) -> None:
        for name, value in zip(MEASURES, measures, strict=True):
            # Rounded, so that a sum from which everything was deleted is zero.
            setattr(self, name, round(getattr(self, name) + value, 10) or 0)


def totals(project: Project, start: datetime, end: datetime, agents: Agents = None) -> Figures:
    return series(project, [start, end], agents)[0]


def by_agent(project: Project, start: datetime, end: datetime, agents: Agents = None) -> dict[int, Figures]:
    """By the agent's key, for those that did anything."""
    return {agent: found for agent, (found,) in series_by_agent(project, [start, end], agents).items()}


def series(project: Project, edges: Sequence[datetime], agents: Agents = None) -> list[Figures]:
    """The figures from each edge to the next, such as a time zone's midnights."""
    bounds = _rounded(edges)
    found = [Figures() for _ in edges[1:]]
    for period, *measures in _sums(project, bounds, agents):
        if measures[0] is not None:  # the sum of no rows
            found[period].add(measures)
    return found


def series_by_agent(project: Project, edges: Sequence[datetime], agents: Agents = None) -> dict[int, list[Figures]]:
    bounds = _rounded(edges)
    found: defaultdict[int, list[Figures]] = defaultdict(lambda: [Figures() for _ in edges[1:]])
    for period, agent, *measures in _sums(project, bounds, agents, by_agent=True):
        found[agent][period].add(measures)
    return dict(found)


def trip_series(trips: QuerySet[Trip], edges: Sequence[datetime], *fields: str) -> dict[tuple[Any, ...], list[int]]:
    """For each combination of the fields' values, the count of trips from each edge to the next."""
    within = trips.filter(time__gte=edges[0], time__lt=edges[-1]).order_by()
    rows = within.annotate(period=_period(edges, 0, len(edges) - 1)).values_list("period", *fields)
    found: defaultdict[tuple[Any, ...], list[int]] = defaultdict(lambda: [0] * (len(edges) - 1))
    for period, *values, count in rows.annotate(count=Count("*")):
        found[tuple(values)][period] = count
    return dict(found)


def spent_today(agents: Iterable[Agent]) -> dict[int, DailySpend]:
    """By the agent's key: its spend in this UTC day."""
    today = int(time.time() // DAY) * DAY
    pks, day = [agent.pk for agent in agents], moment(today).date().isoformat()
    sql = (
        f"SELECT agent_id, cost_usd FROM history_rollup WHERE agent_id IN ({marks(pks)}) AND width = %s AND start = %s"
    )
    spent = dict(fetch(sql, [*pks, DAY, today]))
    return {pk: DailySpend(day, max(round(spent.get(pk, 0.0), 10), 0.0)) for pk in pks}


def _period(edges: Sequence[datetime], low: int, high: int) -> Expression:
    """A binary search in SQL: SQLite has no time zones but through a slow call into Python."""
    if high - low == 1:
        return Value(low)
    middle = (low + high) // 2
    return Case(When(time__lt=edges[middle], then=_period(edges, low, middle)), default=_period(edges, middle, high))


def _rounded(edges: Sequence[datetime]) -> list[int]:
    minutes_from = (time.time() - MINUTES_KEPT_S + 12 * HOUR) // QUARTER * QUARTER
    bounds = []
    for at, edge in enumerate(edges, 1):
        unit = MINUTE if edge.timestamp() >= minutes_from else QUARTER
        bounds.append((math.ceil if at == len(edges) else math.floor)(edge.timestamp() / unit) * unit)
    return bounds


def _cover(start: int, end: int, widths: Sequence[int] = WIDTHS) -> Iterator[tuple[int, int, int]]:
    """The fewest rollups that make up a period, as runs: width, from, to."""
    if start >= end:
        return
    *finer, width = widths
    low, high = start + -start % width, end - end % width
    if low < high:
        yield from _cover(start, low, finer)
        yield width, low, high
        yield from _cover(high, end, finer)
    else:
        yield from _cover(start, end, finer)


def _sums(project: Project, bounds: list[int], agents: Agents, by_agent: bool = False) -> Iterator[tuple[Any, ...]]:
    """Rows to add up: the number of a period, perhaps an agent, and the measures. All in the SQL is whole numbers."""
    whose = f"project_id = {project.pk:d}"
    if agents is not None:
        asked = [agent.pk if isinstance(agent, Agent) else agent for agent in agents]
        own = project.agents.filter(pk__in=asked).values_list("pk", flat=True)
        whose = f"agent_id IN ({', '.join(map(str, own)) or 'NULL'})"
    agent, grouping = ("agent_id, ", "GROUP BY agent_id") if by_agent else ("", "")
    # A query for each run, so that both databases serve it with one scan of an index and sort little.
    runs = [
        f"SELECT {period} AS period, {agent}{_SUMS} FROM history_rollup "
        f"WHERE {whose} AND width = {width:d} AND start >= {low:d} AND start < {high:d} {grouping}"
        for period, (start, end) in enumerate(pairwise(bounds))
        for width, low, high in _cover(start, end)
    ]
    for at in range(0, len(runs), RUNS_PER_QUERY):
        yield from fetch(" UNION ALL ".join(runs[at : at + RUNS_PER_QUERY]), [])
