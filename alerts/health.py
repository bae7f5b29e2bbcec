"""Whether alerts can get through."""

from datetime import datetime, timedelta
from typing import NamedTuple

from django.utils import timezone

from alerts.models import Channel, Pulse, Watch
from dashboard.accounts.models import Project
from dashboard.database import writing

EVALUATOR, SENDER = "evaluator", "sender"
BEAT_EVERY = timedelta(seconds=10)
STALLED_AFTER = timedelta(seconds=60)


class Job(NamedTuple):
    name: str
    last_ran: datetime | None
    stalled: bool


def beat(name: str) -> None:
    now = timezone.now()
    if not Pulse.objects.filter(name=name, at__range=(now - BEAT_EVERY, now)).exists():
        with writing():
            Pulse.objects.update_or_create(name=name, defaults={"at": now})


def jobs(project: Project) -> list[Job]:
    """Evaluation counts as running only if the scheduler ticks and this project's rules get through it."""
    ran: dict[str, datetime | None] = dict(Pulse.objects.values_list("name", "at"))
    evaluated_at = Watch.objects.filter(project=project).values_list("evaluated_at", flat=True).first()
    ticked_at = ran.get(EVALUATOR)
    ran[EVALUATOR] = ticked_at and evaluated_at and min(ticked_at, evaluated_at)
    overdue = timezone.now() - STALLED_AFTER
    return [Job(name, ran.get(name), (ran.get(name) or project.created_at) < overdue) for name in (EVALUATOR, SENDER)]


def running() -> bool:
    return Pulse.objects.filter(name__in=(EVALUATOR, SENDER), at__gte=timezone.now() - STALLED_AFTER).count() == 2


def ailing_channels(project: Project) -> list[Channel]:
    return list(project.alert_channels.filter(removed_at=None).exclude(health=Channel.Health.OK))
