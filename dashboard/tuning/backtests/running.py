"""Runs a backtest over stored sessions, the newest first, a bounded amount at a time."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from django.db.models import Q
from msgspec.structs import replace

from dashboard.control.snapshots import snapshots
from dashboard.history.journal import journals
from dashboard.history.models import Agent, Session, Trip
from dashboard.tuning.backtests.judging import Edit, Judgement, as_edited, as_recorded, pushing, ran_under, spend_after
from dashboard.tuning.backtests.results import Case, Progress, Result, Stop
from dashboard.tuning.changes import Change, changes_between
from dashboard.tuning.scope import Scope
from runguard.engine.verdicts import Verdict
from runguard.journal import Entry
from runguard.reasons import Reason
from runguard.transport.wire import Snapshot

QUICK_STEPS = 25_000
"""About what can be judged while someone waits for an answer."""
STEPS_PER_SESSION = 4
"""Opening a session takes about as long as judging this many steps."""


class Backtest:
    """Of `values` in place of the scope's layer. The server's other layer is taken as it is saved now."""

    def __init__(self, scope: Scope, values: dict[str, Any]) -> None:
        self.scope, self.values = scope, values

    def start(self, steps: int | None = None) -> Progress:
        result = Result(not_backtested=[".".join(change.path) for change in self._changes if not change.backtestable])
        return self.advance(Progress(result=result, total=self.scope.sessions().count()), steps)

    def advance(self, progress: Progress, steps: int | None = None) -> Progress:
        """Judge about this many more steps."""
        sessions = list(self._next_sessions(progress, steps or QUICK_STEPS))
        marked = defaultdict(list)
        trips = Trip.objects.filter(session__in=[session.pk for session in sessions])
        for trip in trips.exclude(Q(mark="") | Q(reason=Reason.PAUSED)):
            marked[trip.session_id].append(trip)
        for session, entries in journals(sessions):
            self._count(progress.result, session, entries, marked[session.pk])
            progress.reached = session.started_at, session.pk
        progress.result.cut_usd = round(progress.result.cut_usd, 10)
        return progress

    def judge(self, session: Session, entries: list[Entry]) -> Judgement:
        return as_edited(entries, self._edit(session.agent_id, self.values))

    def _next_sessions(self, progress: Progress, steps: int) -> Iterator[Session]:
        sessions = self.scope.sessions().only("project", "agent", "external_id", "started_at", "entries", "steps")
        if progress.reached:
            started_at, pk = progress.reached
            sessions = sessions.filter(started_at__lte=started_at).exclude(started_at=started_at, pk__gte=pk)
        for session in sessions[: steps // STEPS_PER_SESSION + 2].iterator(500):
            if steps <= 0:
                return
            steps -= session.steps + STEPS_PER_SESSION
            yield session
        progress.done = True

    @cached_property
    def _changes(self) -> list[Change]:
        return changes_between(self.scope.saved.values, self.values)

    @cached_property
    def _agents(self) -> dict[int, Snapshot]:
        agents = [self.scope.agent] if self.scope.agent else list(Agent.objects.filter(project=self.scope.project))
        return snapshots(agents)

    def _edit(self, agent: int, values: dict[str, Any]) -> Edit:
        saved = self._agents.get(agent)
        swapped = {"project": saved.project, "dashboard": saved.dashboard} if saved else {}
        return pushing(**swapped | {self.scope.layer: values})

    def _is_edited(self, stop: Verdict | None) -> bool:
        return stop is not None and any(change.path[-1] == stop.field for change in self._changes)

    def _count(self, result: Result, session: Session, entries: list[Entry], marked: list[Trip]) -> None:
        before, after = as_recorded(entries), self.judge(session, entries)
        result.sessions += 1
        result.steps += session.steps
        result.steered_before += before.steered
        result.steered_after += after.steered
        was, now = before.stop, after.stop
        if not (was or now or marked):
            return
        result.stopped_before += bool(was)
        result.stopped_after += bool(now)
        result.shadow_before += bool(was and was.shadow)
        result.shadow_after += bool(now and now.shadow)
        cut_short = bool(was and not was.shadow)
        cut_usd = spend_after(entries, after.end) if now and not (cut_short and before.end < after.end) else 0.0
        result.cut_usd += cut_usd

        change = _change(before, after)
        marks = {trip.mark for trip in marked}
        if not (change or marks):
            return
        # The record shows what the saved config does, if the session ran under it. But steps may have been lost, or
        # the rules improved since, so that is only trusted where the earlier stop is by a field that this edit changes.
        unedited = self._edit(session.agent_id, self.scope.saved.values)
        is_plain = self._is_edited(now if change in ("newly_stopped", "stopped_sooner") else was) and not marks
        saved = before if is_plain and ran_under(entries, unedited) else as_edited(entries, unedited)
        agent = self._agents.get(session.agent_id)
        case = Case(
            id=session.pk,
            session_id=session.external_id,
            agent=agent.agent if agent else "",
            before=Stop.of(was),
            after=Stop.of(now),
            cut_usd=round(cut_usd, 10),
            cut_short=cut_short,
            earlier_edit=not _change(saved, after),
            mark=max(marks, default=""),
        )
        if change:
            getattr(result, change).add(case)
        for mark in marks:
            trips = [trip for trip in marked if trip.mark == mark]
            upheld, upheld_already = (any(map(judgement.upholding, trips)) for judgement in (after, saved))
            cases = getattr(result, f"{mark}_{'still_tripping' if upheld else 'passing'}")
            cases.add(replace(case, earlier_edit=not upheld and not upheld_already))


def _change(before: Judgement, after: Judgement) -> str:
    """The list of `Result` that a session belongs in, if any."""
    if before.stop is None or after.stop is None:
        return "no_longer_stopped" if before.stop else "newly_stopped" if after.stop else ""
    if before.stop.shadow and not after.stop.shadow:
        return "newly_enforced"
    return "stopped_sooner" if after.end < before.end else "stopped_later" if after.end > before.end else ""
