"""Writes the messages about an incident."""

from dataclasses import replace
from datetime import datetime
from uuid import uuid4

from django.conf import settings
from django.db.models import Count, Q
from django.urls import reverse
from django.utils import timezone

from alerts.channels.message import Event, Message
from alerts.metrics import METRICS
from alerts.metrics.metric import Evidence, Part, counted, leaders
from alerts.models import Channel, Incident
from dashboard.pages.formats import duration

MEMBERS_LISTED = 10
_PREFIXES = {"reminder": "Still firing: ", "acknowledge": "Acknowledged: ", "resolve": "Resolved: "}


def message(incident: Incident, event: Event, now: datetime) -> Message:
    project, evidence = incident.project, evidence_for(incident, now)
    session = evidence.session
    agent = session.agent if session else project.agents.filter(name=incident.agent).first()
    links = {"Incident": incident.get_absolute_url()}
    if session:
        session.project = project
        links["Session"] = session.get_absolute_url()
    if agent:
        agent.project = project
        links["Editor"] = evidence.editor_path(agent)
    data = {
        "id": incident.pk,
        "project": project.slug,
        "rule": incident.name,
        "rule_id": incident.rule_id,
        "metric": incident.metric,
        "value": incident.value,
        "state": incident.state,
        "resolution": incident.resolution or None,
        "shadow": incident.shadow,
        "paused": bool(incident.pause),
        "agent": agent.name if agent else incident.agent or None,
        "reason": incident.reason or None,
        "session_id": session and session.external_id,
        "incidents_url": settings.PUBLIC_URL + reverse("alerts:incidents", args=[project.slug]),
    }
    return Message(
        event=event,
        key=f"runguard-{incident.key.hex}",
        time=now,
        severity=incident.severity,
        title=f"{_PREFIXES.get(event, '')}{'[shadow] ' if incident.shadow else ''}{incident}",
        summary=_summary(incident, event),
        facts=evidence.facts | {"Severity": incident.severity, "Project": project.name},
        example="" if event in ("acknowledge", "resolve") else evidence.example,
        links={label: settings.PUBLIC_URL + path for label, path in links.items()},
        data=data | evidence.data,
    )


def evidence_for(incident: Incident, now: datetime | None = None) -> Evidence:
    """As of `now`, so that it agrees with the summary of that moment while more stops pour in."""
    if not incident.is_storm:
        return METRICS[incident.metric].evidence(incident, incident.resolved_at or now or timezone.now())
    counts = incident.members.aggregate(all=Count("*"), open=Count("pk", filter=Q(resolved_at=None)))
    worst = list(incident.members.order_by("-peak", "pk")[:MEMBERS_LISTED])
    lines = [f"• {member.summary}" for member in worst]
    if counts["all"] > len(lines):
        lines.append(f"… and {counts['all'] - len(lines):,} more")
    facts = {"Incidents": f"{counts['all']:,}, of which {counts['open']:,} open"}
    example = evidence_for(worst[0], now) if worst else Evidence()
    return replace(example, facts=facts, example="\n".join(lines), data={"incidents": counts["all"]})


def storm_summary(size: int, members: list[Incident]) -> str:
    who = leaders((Part(member.agent or member.reason, member.peak) for member in members), "agent")
    return f"Many incidents came at once, so they are told as one. So far: {counted(size, 'incident')}, of {who}."


def sample_message(channel: Channel, author: object) -> Message:
    assert channel.project
    return Message(
        event="test",
        key=f"runguard-test-{uuid4().hex}",
        time=timezone.now(),
        severity="info",
        title="Test from RunGuard",
        summary=f"{author} sent this to test the channel {channel.name}. Nothing is wrong.",
        facts={"Project": channel.project.name},
        links={"Channel": settings.PUBLIC_URL + channel.get_absolute_url()},
        data={"project": channel.project.slug},
    )


def _summary(incident: Incident, event: Event) -> str:
    if event == "acknowledge":
        return f"{incident.acknowledged_by} is on it. {incident.summary}"
    if event == "resolve":
        by = f" ({incident.resolved_by})" if incident.resolved_by else ""
        still = " The agent is still paused." if incident.pause else ""
        ending = f"{incident.get_resolution_display()}{by}, after {duration(incident.duration_s)}.{still}"
        return f"{ending} At its worst: {incident.summary}"
    sentences = [incident.summary]
    if event == "reminder":
        sentences.insert(0, f"Open for {duration(incident.duration_s)}.")
    if incident.shadow:
        sentences.append("This is shadow mode: nothing was stopped.")
    if incident.pause:
        sentences.append("The agent is paused until someone resumes it.")
    return " ".join(sentences)
