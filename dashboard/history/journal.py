"""Reads sessions' journals. An entry's position is its place in the journal, from 0."""

from collections.abc import Iterable, Iterator
from itertools import islice

from django.db.models import F

from dashboard.database import marks, select
from dashboard.history.chunks import MOST_ENTRIES, unpack
from dashboard.history.models import Chunk, Session
from dashboard.history.tally import Carry
from runguard.engine.events import Reading
from runguard.journal import Entry

ENTRIES_PER_QUERY = 20_000


def entries(session: Session, start: int = 0, stop: int | None = None) -> list[Entry]:
    """For showing and adding up: a step that was priced late has its final cost, so ignore `Repriced` events."""
    found = recorded(session, start, stop)
    for position, (cost_usd, cost_note) in Carry.of(session).repriced.items():
        if 0 <= position - start < len(found) and isinstance(step := found[position - start].event, Reading):
            step.cost_usd, step.cost_note = step.cost_usd + cost_usd, cost_note
    return found


def recorded(session: Session, start: int = 0, stop: int | None = None) -> list[Entry]:
    """Exactly as the engine saw them, for judging again."""
    chunks = Chunk.objects.filter(session=session).order_by("first", "count")
    if start:
        chunks = chunks.filter(first__gt=start - MOST_ENTRIES).alias(end=F("first") + F("count")).filter(end__gt=start)
    if stop is not None:
        chunks = chunks.filter(first__lt=stop)
    found: list[Entry] = []
    for chunk in chunks:
        found += unpack(chunk)[max(start - chunk.first, 0) : None if stop is None else stop - chunk.first]
    return found


def journals(sessions: Iterable[Session]) -> Iterator[tuple[Session, list[Entry]]]:
    """Each session with its recorded entries, in few queries and bounded memory."""
    for group in groups(sessions):
        found: dict[int, list[Entry]] = {session.pk: [] for session in group}
        for chunk in select(Chunk, f'session_id IN ({marks(found)}) ORDER BY session_id, "first"', list(found)):
            found[chunk.session_id] += unpack(chunk)
        yield from ((session, found[session.pk]) for session in group)


def groups(sessions: Iterable[Session], most_entries: int = ENTRIES_PER_QUERY) -> Iterator[list[Session]]:
    """The sessions, as many at a time as are worth one query or one transaction."""
    remaining = iter(sessions)
    while True:
        group, size = [], 0
        for session in islice(remaining, 500):
            group.append(session)
            if (size := size + session.entries) >= most_entries:
                break
        if not group:
            return
        yield group
