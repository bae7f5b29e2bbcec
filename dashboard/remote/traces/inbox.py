"""Spans that are acknowledged and wait for their trace to settle."""

import logging
import math
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice

from dashboard.accounts.models import Project
from dashboard.database import fetch
from dashboard.remote.models import Arrival
from dashboard.remote.traces.lease import LeaseLost, leased
from dashboard.remote.traces.round import Round
from dashboard.sealing import seal
from runguard.otlp.span import Span

logger = logging.getLogger(__name__)

QUIET_AFTER_ROOT_S = 1.0
QUIET_S = 6.0
"""Exporters send every five seconds by default."""
LONGEST_WAIT_S = 15.0
"""A runaway's trace never goes quiet."""
MOST_BEHIND_S = 600.0
MOST_WAITING = 5000
ARRIVALS_PER_PASS = 50_000
ROUNDS_PER_PASS = 20
SPANS_PER_ROUND = 500

_WAITING = f"FROM {Arrival._meta.db_table} WHERE project_id = %s ORDER BY id"


def arrivals_of(project: Project, spans: list[Span], now: float) -> list[Arrival]:
    """Unsaved."""
    traces = defaultdict(list)
    for span in spans:
        traces[span.trace].append(span)
    return [
        Arrival(
            project_id=project.pk,
            trace=trace,
            time=now,
            rooted=any(not span.parent for span in own),
            count=len(own),
            spans=seal(own),
        )
        for trace, own in traces.items()
    ]


def fallen_behind(projects: Iterable[Project]) -> set[Project]:
    """Those with so many arrivals waiting, for so long, that they should take no more."""

    def arrived_at(project: Project, place: int) -> float:
        found = fetch(f"SELECT time {_WAITING} LIMIT 1 OFFSET %s", [project.pk, place])
        return found[0][0] if found else math.inf

    overdue = [project for project in projects if arrived_at(project, 0) < time.time() - MOST_BEHIND_S]
    return {project for project in overdue if arrived_at(project, MOST_WAITING - 1) < math.inf}


def judge_settled(now: float) -> None:
    """Judge every trace that had settled by `now`. Projects take turns, so that a busy one delays no other for long."""
    if not Arrival.objects.exists():
        return
    projects = list(Project.objects.filter(pk__in=Arrival.objects.values("project").distinct()))
    while projects:
        projects = [project for project in projects if _judge_some(project, now)]


def _judge_some(project: Project, now: float) -> bool:
    """True if there may be more."""
    rows = fetch(f"SELECT id, trace, time, rooted, count {_WAITING} LIMIT %s", [project.pk, ARRIVALS_PER_PASS])
    rounds = list(islice(_rounds(rows, now), ROUNDS_PER_PASS))
    if not rounds:
        return False
    try:
        with leased(project.pk) as renew:
            for arrivals in rounds:
                Round(project, arrivals).commit(renew)
    except LeaseLost:
        return False
    except Exception:
        logger.exception("The traces of %r could not be judged now.", project.slug)
        return False
    return len(rounds) == ROUNDS_PER_PASS


def _rounds(rows: list[tuple[int, str, float, bool, int]], now: float) -> Iterator[list[int]]:
    """The arrivals of settled traces, in groups whose transactions are short."""
    traces = defaultdict(list)
    for row in rows:
        traces[row[1]].append(row)
    group: list[int] = []
    size = 0
    for arrivals in traces.values():
        pks, _, times, rooted, counts = zip(*arrivals, strict=True)
        if now - max(times) >= (QUIET_AFTER_ROOT_S if any(rooted) else QUIET_S) or now - min(times) >= LONGEST_WAIT_S:
            group += pks
            size += sum(counts)
        if size >= SPANS_PER_ROUND:
            yield group
            group, size = [], 0
    if group:
        yield group
