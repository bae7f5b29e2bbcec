"""Totals over any period, from the rollups.

Times are taken to the minute, or to the quarter of an hour where they are over a day and a half ago. A period's
start is rounded down and its end up.
"""

import math
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from itertools import chain, pairwise
from typing import Any

from django.db import connection
from django.db.models import QuerySet
from msgspec import Struct

from dashboard.accounts.models import Project
from dashboard.database import fetch, marks
from dashboard.history.models import Agent, Trip
from dashboard.history.rollups import DAY, HOUR, MEASURES, MINUTE, MINUTES_KEPT_S, QUARTER, WIDTHS
from dashboard.history.tally import moment
from runguard.transport.wire import DailySpend

SPENT_ON_A_DAY = (
    f"coalesce((SELECT cost_usd FROM history_rollup WHERE agent_id = agent.id AND width = {DAY} AND start = %s), 0)"
    " + CASE WHEN agent.deleted_day = %s THEN agent.deleted_usd ELSE 0 END"
)
"""What counts against an agent's daily budget. It takes the day's start twice."""

Agents = Iterable[Agent] | None
Run = tuple[int, int, int]
"""Consecutive rollups: their width, from, to."""

# PostgreSQL would sum whole numbers to decimals.
_SUMS = ", ".join(f"SUM({name})" if name.endswith("usd") else f"CAST(SUM({name}) AS BIGINT)" for name in MEASURES)


class Figures(Struct):
    sessions: int = 0
    """That started in the period. The next two are shares of these."""
    stopped_sessions: int = 0
    shadow_stopped_sessions: int = 0
    steps: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost_usd: float = 0.0
    waste_usd: float = 0.0

    @classmethod
    def of(cls, measures: Iterable[float | None]) -> "Figures":
        return cls(**dict(zip(MEASURES, map(_tidy, measures), strict=True)))


def totals(project: Project, start: datetime, end: datetime, agents: Agents = None) -> Figures:
    (measures,) = fetch(f"SELECT {_SUMS} FROM {_rollups(project, start, end, agents)}", [])
    return Figures.of(measures)


def by_agent(project: Project, start: datetime, end: datetime, agents: Agents = None) -> dict[int, Figures]:
    """By the agent's key, for those that did anything."""
    rows = fetch(f"SELECT agent_id, {_SUMS} FROM {_rollups(project, start, end, agents)} GROUP BY agent_id", [])
    return {agent: Figures.of(measures) for agent, *measures in rows}


def spend_series(project: Project, edges: Sequence[datetime], groups: Sequence[Agents]) -> list[list[float]]:
    """For each group of agents, its spend from each edge to the next, such as a time zone's midnights."""
    periods = [_signed_cover(start, end) for start, end in pairwise(_rounded(edges))]
    runs = sorted({run for period in periods for _, run in period})
    spent = {}
    if runs and groups:
        # A subquery is planned once, and then scans an index for each run. A join might be planned otherwise.
        within = "width = column1 AND start >= column2 AND start < column3"
        sums = (f"(SELECT SUM(cost_usd) FROM history_rollup WHERE {_whose(project, g)} AND {within})" for g in groups)
        rows = fetch(f"SELECT runs.*, {', '.join(sums)} FROM (VALUES {', '.join(map(str, runs))}) runs", [])
        spent = {row[:3]: row[3:] for row in rows}
    return [
        [_tidy(sum(sign * (spent[run][group] or 0) for sign, run in period)) for period in periods]
        for group in range(len(groups))
    ]


def trip_series(trips: QuerySet[Trip], edges: Sequence[datetime], *fields: str) -> dict[tuple[Any, ...], list[int]]:
    """For each combination of the fields' values, the count of trips from each edge to the next.

    Leave `trips` unfiltered by time: given two ranges, SQLite may scan the wider for each period.
    """
    chosen, parameters = trips.order_by().values(*fields, "time").query.sql_with_params()
    names, bounds = ", ".join(f'"{field}"' for field in fields), map(connection.ops.adapt_datetimefield_value, edges)
    # A query for each period: sorting them all at once takes three times as long.
    counts = " UNION ALL ".join(
        f'SELECT {period}, {names}, COUNT(*) FROM chosen WHERE "time" >= %s AND "time" < %s GROUP BY {names}'
        for period in range(len(edges) - 1)
    )
    rows = fetch(f"WITH chosen AS NOT MATERIALIZED ({chosen}) {counts}", [*parameters, *chain(*pairwise(bounds))])
    found: defaultdict[tuple[Any, ...], list[int]] = defaultdict(lambda: [0] * (len(edges) - 1))
    for period, *values, count in rows:
        found[tuple(values)][period] = count
    return dict(found)


def spent_today(agents: Iterable[Agent]) -> dict[int, DailySpend]:
    """By the agent's key: its spend in this UTC day."""
    pks, day = [agent.pk for agent in agents], today()
    sql = f"SELECT id, {SPENT_ON_A_DAY} FROM history_agent agent WHERE id IN ({marks(pks)})"
    spent = dict(fetch(sql, [day, day, *pks]))
    return {pk: daily_spend(day, spent.get(pk, 0.0)) for pk in pks}


def today() -> int:
    """The Unix time at which this UTC day began."""
    return int(time.time() // DAY) * DAY


def daily_spend(day: int, usd: float) -> DailySpend:
    return DailySpend(moment(day).date().isoformat(), max(round(usd, 10), 0.0))


def _rounded(edges: Sequence[datetime]) -> list[int]:
    minutes_from = (time.time() - MINUTES_KEPT_S + 12 * HOUR) // QUARTER * QUARTER
    bounds = []
    for at, edge in enumerate(edges, 1):
        unit = MINUTE if edge.timestamp() >= minutes_from else QUARTER
        bounds.append((math.ceil if at == len(edges) else math.floor)(edge.timestamp() / unit) * unit)
    return bounds


def _cover(start: int, end: int, widths: Sequence[int] = WIDTHS) -> Iterator[Run]:
    """The fewest rollups that make up a period."""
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


def _signed_cover(start: int, end: int) -> list[tuple[int, Run]]:
    """Runs to add or take away. A local day is a UTC day give or take a few hours, which its neighbours share."""
    low, high = (start, end) if end - start < DAY else (round(start / DAY) * DAY, round(end / DAY) * DAY)
    parts = (+1, low, high), (+1, start, low), (-1, low, start), (+1, high, end), (-1, end, high)
    return [(sign, run) for sign, since, until in parts for run in _cover(since, until)]


def _rollups(project: Project, start: datetime, end: datetime, agents: Agents) -> str:
    """SQL for a table of those that make up the period. Both databases serve each run with one scan of an index."""
    low, high = _rounded([start, end])
    rows = f"SELECT agent_id, {', '.join(MEASURES)} FROM history_rollup WHERE {_whose(project, agents)}"
    runs = [f"{rows} AND width = {w:d} AND start >= {a:d} AND start < {b:d}" for w, a, b in _cover(low, high)]
    return f"({' UNION ALL '.join(runs) or f'{rows} AND 1 = 0'}) rollups"


def _whose(project: Project, agents: Agents) -> str:
    if agents is None:
        return f"project_id = {project.pk:d}"
    own = [str(agent.pk) for agent in agents if agent.project_id == project.pk]
    return f"agent_id IN ({', '.join(own) or 'NULL'})"


def _tidy(total: float | None) -> Any:
    """Rounded, so that a sum from which everything was deleted is zero."""
    return round(total or 0, 10) or 0
