"""Merges the tiny chunks of agents that report a step or two at a time, which would compress and index badly."""

from collections.abc import Iterator
from datetime import timedelta

from django.db.models import Q
from django.utils import timezone

from dashboard.database import insert_each, writing
from dashboard.history.agents import lock_agents
from dashboard.history.chunks import LOOSE_ENTRIES, pack, unpack
from dashboard.history.models import Chunk, Session
from dashboard.history.search import remove_chunks

IDLE = timedelta(minutes=2)
MOST_LOOSE = 64
CHUNKS_PER_TRANSACTION = 300


def compact() -> None:
    ripe = Q(closed=True) | Q(last_at__lt=timezone.now() - IDLE) | Q(loose_chunks__gte=MOST_LOOSE)
    due = list(Session.objects.filter(ripe, loose_chunks__gt=1).values_list("pk", "agent", "loose_chunks")[:20_000])
    while due:
        agents, size = {}, 0
        while due and size < CHUNKS_PER_TRANSACTION:
            session, agent, loose = due.pop()
            agents[session] = agent
            size += loose
        with writing(sync=False):
            lock_agents(agents.values())
            _merge(list(agents))


def _merge(sessions: list[int]) -> None:
    loose = Chunk.objects.filter(session__in=sessions, count__lt=LOOSE_ENTRIES)
    merged: list[Chunk] = []
    for run in _runs(remove_chunks(loose)):
        entries = [entry for chunk in run for entry in unpack(chunk)]
        keywords = " ".join(chunk.keywords for chunk in run if chunk.keywords)
        merged += pack(run[0].session_id, run[0].first, entries, keywords)
    insert_each(merged)
    Session.objects.filter(pk__in=sessions).update(loose_chunks=0)


def _runs(chunks: list[Chunk]) -> Iterator[list[Chunk]]:
    """Neighbours in one journal."""
    run: list[Chunk] = []
    for chunk in chunks:
        if run and (chunk.session_id, chunk.first) != (run[-1].session_id, run[-1].first + run[-1].count):
            yield run
            run = []
        run.append(chunk)
    if run:
        yield run
