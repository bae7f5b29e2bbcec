"""What agents' programs set and call, as far as their processes and latest sessions show."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from django.db.models import OuterRef, QuerySet, Subquery
from msgspec.structs import replace

from dashboard.control.config import layers_by_agent
from dashboard.history.chunks import unpack
from dashboard.history.models import Agent, Chunk, Session
from runguard.config import Layers
from runguard.config.layers import understood
from runguard.engine.events import Configured, Reading

SESSIONS_SAMPLED = 20


def layers_of(agents: Sequence[Agent]) -> dict[int, Layers]:
    """What a new session of each would run under, by the agent's key. Any number take the same few queries.

    Only a session shows what `session()` was given, or what a program that calls over HTTP sets.
    """
    found = layers_by_agent(agents)
    latest = Session.objects.filter(agent=OuterRef("pk")).order_by("-started_at").values("pk")[:1]
    agent_of = dict(Agent.objects.filter(pk__in=list(found)).values_list(Subquery(latest), "pk"))
    for chunk in Chunk.objects.filter(session__in=list(agent_of), first=0, count__gt=0):
        if isinstance(event := unpack(chunk)[0].event, Configured):
            pk, seen = agent_of[chunk.session_id], event.layers
            found[pk] = replace(
                found[pk], code=found[pk].code or understood(seen.code), session=understood(seen.session)
            )
    return defaultdict(Layers, found)


def opening_steps(sessions: QuerySet[Session]) -> Iterator[Reading]:
    """A sample of what the first few of these sessions called."""
    sampled = list(sessions.values_list("pk", flat=True)[:SESSIONS_SAMPLED])
    for chunk in Chunk.objects.filter(session__in=sampled).order_by("first")[: 2 * SESSIONS_SAMPLED]:
        yield from (entry.event for entry in unpack(chunk) if isinstance(entry.event, Reading))
