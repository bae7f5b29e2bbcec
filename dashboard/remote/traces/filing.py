"""Adds arrived spans to their traces, and files each trace under its session."""

import logging
from collections import defaultdict
from collections.abc import Iterable
from typing import Any, NamedTuple

from dashboard.accounts.models import Project
from dashboard.history.agents import OTHER_AGENTS, TooManyAgents, room_for_agents
from dashboard.remote.models import JudgedTrace
from dashboard.sealing import seal, unseal
from runguard.otlp.span import Span
from runguard.otlp.trace import Trace

logger = logging.getLogger(__name__)

Key = tuple[str, str]
"""An agent's name and a session id."""


def spans_in(sealed: bytes | memoryview) -> list[Span]:
    return unseal(sealed, list[Span]) or []


class Filed(NamedTuple):
    row: JudgedTrace
    trace: Trace


class Filing:
    """Changes rows in memory only."""

    def __init__(self, project: Project, arrivals: Iterable[tuple[str, Any]]) -> None:
        """Each arrival is a trace's id and sealed spans."""
        self.project = project
        self.sessions: defaultdict[Key, list[Filed]] = defaultdict(list)
        """Those that gain or lose spans, each with its traces that still have theirs."""
        self.labels: dict[Key, dict[str, str]] = {}

        grown = self._grown(arrivals)
        self._move_agents_past_the_limit([row for row, _ in grown])
        for filed in grown:
            self.sessions[filed.row.agent, filed.row.session_id].append(filed)
        self._add_other_traces({row.trace for row, _ in grown})

    def _grown(self, arrivals: Iterable[tuple[str, bytes]]) -> list[Filed]:
        arrived: defaultdict[str, list[bytes]] = defaultdict(list)
        for id, sealed in arrivals:
            arrived[id].append(sealed)
        rows = {row.trace: row for row in JudgedTrace.objects.filter(project=self.project, trace__in=list(arrived))}
        grown = []
        for id, parts in arrived.items():
            row = rows.get(id) or JudgedTrace(project_id=self.project.pk, trace=id, expires=0)
            kept = spans_in(row.spans)
            seen = {span.id for span in kept}.union(bytes(row.retired).hex(" ", 8).split())
            new = [span for sealed in parts for span in spans_in(sealed) if span.id not in seen]
            if not new:
                continue
            trace = Trace(kept + new)
            if row.pk:
                self.sessions.setdefault((row.agent, row.session_id), [])
            if not row.retired:  # a span that names the conversation or the agent may come last
                row.agent, row.session_id = trace.session()
            row.spans = parts[0] if len(parts) == 1 and not seen else seal(trace.spans)
            grown.append(Filed(row, trace))
        return grown

    def _move_agents_past_the_limit(self, rows: list[JudgedTrace]) -> None:
        names = {row.agent for row in rows} - {OTHER_AGENTS}
        new = names.difference(self.project.agents.filter(name__in=names).values_list("name", flat=True))
        if not new or not (past := set(sorted(new)[room_for_agents(self.project) :])):
            return
        logger.warning("Traces in %r go to the agent %s. %s", self.project.slug, OTHER_AGENTS, TooManyAgents())
        for row in rows:
            if row.agent in past:
                self.labels[OTHER_AGENTS, row.session_id] = {"agent": row.agent}
                row.agent = OTHER_AGENTS

    def _add_other_traces(self, grown: set[str]) -> None:
        others = JudgedTrace.objects.filter(project=self.project, session_id__in={id for _, id in self.sessions})
        for row in others.exclude(spans=b""):
            key = row.agent, row.session_id
            if row.trace not in grown and key in self.sessions and (spans := spans_in(row.spans)):
                self.sessions[key].append(Filed(row, Trace(spans)))
