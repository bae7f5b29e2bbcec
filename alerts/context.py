"""What every page shows of alerts: how many fire, and a banner while they cannot get through."""

from functools import cached_property

from django.http import HttpRequest

from alerts import health
from alerts.models import Channel


class Banner:
    """Lazy, so that a fragment pays for none of it."""

    def __init__(self, request: HttpRequest) -> None:
        self.project = getattr(request, "project", None)

    @cached_property
    def firing(self) -> int:
        """A storm counts as one, as in the list of incidents."""
        if self.project is None:
            return 0
        return self.project.incidents.filter(resolved_at=None, storm=None).exclude(fired_at=None).count()

    @cached_property
    def stalled(self) -> list[health.Job]:
        return [job for job in health.jobs(self.project) if job.stalled] if self.project else []

    @cached_property
    def channels(self) -> list[Channel]:
        return health.ailing_channels(self.project) if self.project else []


def banner(request: HttpRequest) -> dict[str, Banner]:
    return {"alert_banner": Banner(request)}
