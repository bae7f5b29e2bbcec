"""Which processes run an agent, and which config they have applied."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import timedelta
from typing import Any

import msgspec
from django.db.models import OuterRef, QuerySet, Subquery
from django.utils import timezone

from dashboard.control.hub import hub
from dashboard.control.models import Instance
from dashboard.database import insert_each, writing
from dashboard.history.models import Agent
from runguard.config.layers import understood
from runguard.transport import wire
from runguard.values import count, name_of

LEASE = timedelta(seconds=60)
REPORTED = ["host", "pid", "sdk", "code", "applied", "ignored", "polling", "connected_until"]
REPLACE_REPORTED = "ON CONFLICT (agent_id, writer) DO UPDATE SET " + ", ".join(
    f"{name} = excluded.{name}" for name in REPORTED
)


def connected(agent: Agent) -> QuerySet[Instance]:
    return agent.instances.filter(connected_until__gt=timezone.now()).order_by("host", "pid")


def record(reports: Iterable[tuple[Agent, wire.Instance, bool]], *, polling: bool = False) -> None:
    """Store what instances said of themselves, each with whether it is still there."""
    now = timezone.now()
    rows = {
        (agent.pk, name_of(said.writer)): Instance(
            agent_id=agent.pk,
            writer=name_of(said.writer),
            host=name_of(said.host),
            pid=count(said.pid) or 0,
            sdk=name_of(said.sdk),
            code=_storable_code(said.code),
            applied=count(said.applied),
            ignored=[name_of(field) for field in said.ignored[:200]],
            polling=polling,
            connected_until=now + LEASE if present else now,
        )
        for agent, said, present in reports
    }
    with writing(sync=False):
        existing = dict(Agent.objects.filter(pk__in={pk for pk, _ in rows}).values_list("pk", "project"))
        insert_each([rows[key] for key in sorted(rows) if key[0] in existing], REPLACE_REPORTED)
        by_project = defaultdict(list)
        for agent_pk, project_pk in existing.items():
            by_project[project_pk].append(agent_pk)
        for project_pk, agents in by_project.items():
            hub.publish(project_pk, {"kind": "instances", "agents": agents})


def forget_departed() -> None:
    """Each agent's newest stays, since the editor shows its code layer."""
    newest = Instance.objects.filter(agent=OuterRef("agent")).order_by("-first_seen_at").values("pk")[:1]
    departed = Instance.objects.filter(connected_until__lt=timezone.now() - timedelta(minutes=10))
    departed.exclude(pk=Subquery(newest)).delete()


def _storable_code(code: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in understood(code).items() if not holds_nul(value)}


def holds_nul(value: Any) -> bool:
    """PostgreSQL's JSON cannot."""
    return b"\\u0000" in msgspec.json.encode(value)
