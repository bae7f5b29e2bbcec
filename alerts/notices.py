"""Queues an incident's messages for the channels that should have them. The caller holds the project's lock."""

from collections.abc import Iterable
from datetime import datetime

from django.utils import timezone

from alerts import wording
from alerts.channels.message import Event
from alerts.delivery import outbox
from alerts.live import refresh_pages
from alerts.models import Channel, Incident, Route


def trigger(incident: Incident, channels: Iterable[Channel], now: datetime) -> None:
    routes = [Route(incident=incident, channel=c) for c in channels if not (incident.shadow and c.service.pages)]
    if routes:
        outbox.enqueue(Route.objects.bulk_create(routes), wording.message(incident, "trigger", now))


def follow_up(incident: Incident, event: Event, now: datetime) -> None:
    """Goes where the trigger went, whatever has become of the rule and its silences since."""
    if incident.announced_at is None or incident.storm_id:
        return
    candidates = incident.routes.select_related("channel")
    if event != "resolve":
        candidates = candidates.filter(channel__removed_at=None)
    if event == "reminder":  # they would only pile up behind a message that is stuck
        candidates = candidates.exclude(deliveries__in=outbox.waiting())
    if routes := [route for route in candidates if event in route.channel.service.events]:
        outbox.enqueue(routes, wording.message(incident, event, now))


def resolve(incident: Incident, resolution: str, by: object = "", now: datetime | None = None) -> None:
    if incident.state == Incident.State.PENDING:
        incident.delete()
        return
    incident.state, incident.resolution, incident.resolved_by = Incident.State.RESOLVED, resolution, str(by)[:200]
    incident.resolved_at = incident.state_since = now or timezone.now()
    incident.save()
    follow_up(incident, "resolve", incident.resolved_at)
    refresh_pages(incident.project_id)
