"""Judges some settled traces, outside any transaction, and then stores the outcome in one."""

import logging
import time
from collections import defaultdict
from collections.abc import Callable

from dashboard.accounts.models import Project
from dashboard.control.config import current
from dashboard.control.snapshots import without_orders
from dashboard.database import execute_many, insert_each, update_each, writing
from dashboard.history.agents import TooManyAgents
from dashboard.history.deletion import delete_sessions
from dashboard.history.models import Agent, Session
from dashboard.ingest.cleaning import clean, correct_clock
from dashboard.ingest.store import agents_locked, stored_sessions, write
from dashboard.remote.models import Arrival, TracedSession
from dashboard.remote.traces.expiry import SPANS_KEPT_S, SPANS_KEPT_WITHOUT_CAPTURE_S, retire
from dashboard.remote.traces.filing import Filed, Filing, Key
from dashboard.remote.traces.judging import Judgement, judge, shadowed
from dashboard.sealing import seal
from runguard.config import Policy
from runguard.otlp.timeline import timeline
from runguard.pricing import price_list
from runguard.transport.wire import Slice, Snapshot

logger = logging.getLogger(__name__)

MOST_KEPT_SPANS = 5000
MOST_KEPT_BYTES = 4 * 2**20
"""For one session, since each of its rounds reads them all."""
SET_TRACED = (
    f"INSERT INTO {TracedSession._meta.db_table} (session_id, expires, marks, state) VALUES (%s, %s, %s, %s) "
    "ON CONFLICT (session_id) DO UPDATE SET expires = excluded.expires, marks = excluded.marks, state = excluded.state"
)


class Round:
    def __init__(self, project: Project, arrivals: list[int]) -> None:
        self.project, self.now = project, time.time()
        self._arrivals = Arrival.objects.filter(pk__in=arrivals)
        self._filing = Filing(project, self._arrivals.order_by("pk").values_list("trace", "spans"))
        self._judged: dict[Key, Judgement] = {}
        self._progress: dict[Key, tuple[float, bytes, bytes]] = {}
        """The fields of a `TracedSession`."""
        self._emptied: dict[Key, int] = {}
        """The sessions whose traces turned out to belong to others."""

        changed = self._filing.sessions
        agents = {agent.name: agent for agent in project.agents.filter(name__in={name for name, _ in changed})}
        sessions = stored_sessions([(agents[name].pk, id) for name, id in changed if name in agents])
        traced = TracedSession.objects.in_bulk([session.pk for session in sessions.values()])
        rulings = self._rulings(list(agents.values()))
        price_list.wait(None)
        for (name, id), filed in sorted(changed.items()):
            session = sessions.get((agents[name].pk, id)) if name in agents else None
            try:
                self._judge((name, id), filed, session, traced.get(session.pk) if session else None, rulings[name])
            except Exception:  # one session must not hold up all later spans
                logger.exception("The spans of session %r could not be judged.", id)

    def commit(self, renew_lease: Callable[[], None]) -> None:
        slices: dict[str, list[Slice]] = {"append": [], "replace": []}
        for (agent, session_id), judgement in self._judged.items():
            piece = Slice(agent=agent, session_id=session_id, entries=judgement.entries, closed=True)
            piece.labels = self._filing.labels.get((agent, session_id), {})
            correct_clock([piece], 0, self.project.kept_since().timestamp())
            clean(piece)
            slices[judgement.placing].append(piece)
        # If a power cut undoes this, the arrivals are back, and are judged again.
        with writing(sync=False):
            agents = agents_locked(self.project, {agent for agent, _ in [*self._judged, *self._emptied]})
            if any(agent not in agents for agent, _ in self._judged):
                raise TooManyAgents  # the last place was taken meanwhile; the next round knows
            renew_lease()
            rows = [row for filed in self._filing.sessions.values() for row, _ in filed]
            update_each([row for row in rows if row.pk], ("agent", "session_id", "expires", "retired", "spans"))
            insert_each([row for row in rows if not row.pk])
            if self._emptied:
                delete_sessions(Session.objects.filter(pk__in=list(self._emptied.values())))
                agents = agents_locked(self.project, set(agents))  # with their new counts
            sessions = write(self.project, agents, slices["append"], "append")
            sessions += write(self.project, agents, slices["replace"], "replace")
            progress = ((each.pk, *self._progress[each.agent.name, each.external_id]) for each in sessions)
            execute_many(SET_TRACED, progress)
            self._arrivals.delete()

    def _rulings(self, agents: list[Agent]) -> defaultdict[str, Snapshot]:
        """An agent comes to exist only with its first step, and until then has the project's defaults."""
        defaults = current(self.project)
        newcomer = Snapshot(agent="", version=defaults.number, project=defaults.values)
        return defaultdict(lambda: newcomer, {ruling.agent: ruling for ruling in without_orders(agents).values()})

    def _judge(
        self, key: Key, filed: list[Filed], session: Session | None, traced: TracedSession | None, ruling: Snapshot
    ) -> None:
        captures = Policy.of(shadowed(ruling)).config.capture == "text"
        expires = self.now + (SPANS_KEPT_S if captures else SPANS_KEPT_WITHOUT_CAPTURE_S)
        for row, _ in filed:
            row.expires = expires
        traces = [trace for _, trace in filed]
        moments = timeline(traces)
        judgement = judge(moments, min((trace.start for trace in traces), default=0), session, traced, ruling)
        over = _is_over(filed)
        if _too_much_to_keep(filed) or (over and not captures):
            judgement.state.assessor.forget_text()
            marks, state = b"", seal(judgement.state)
            for row, trace in filed:
                retire(row, trace.spans, self.now)
        else:
            marks, state = judgement.marks, b"" if over and session is None else seal(judgement.state)
        if moments:
            self._judged[key], self._progress[key] = judgement, (expires, marks, state)
        elif session is not None and judgement.placing == "replace":
            self._emptied[key] = session.pk


def _is_over(filed: list[Filed]) -> bool:
    """A trace that is a session by itself, and whose root has ended, seldom gets more spans."""
    if len(filed) != 1:
        return False
    ((row, trace),) = filed
    return row.session_id == row.trace and not row.retired and not trace.spans[0].parent


def _too_much_to_keep(filed: list[Filed]) -> bool:
    spans, size = sum(len(trace.spans) for _, trace in filed), sum(len(row.spans) for row, _ in filed)
    return spans > MOST_KEPT_SPANS or size > MOST_KEPT_BYTES
