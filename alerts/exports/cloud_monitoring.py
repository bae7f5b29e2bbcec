"""Writes each minute's stops to Google Cloud Monitoring. Needs the `gcp` extra."""

import logging
from datetime import datetime, timedelta
from functools import cache
from typing import Any

from django.db.models import Count
from django.utils import timezone

from alerts.models import Pulse
from dashboard.accounts.models import Project
from dashboard.database import writing
from dashboard.history.models import Trip
from dashboard.site.environment import variable

METRIC = "custom.googleapis.com/runguard/agent_breaker"
PULSE = "cloud_monitoring"
SERIES_PER_REQUEST = 200
SPACING = timedelta(seconds=30)
SETTLING = timedelta(seconds=10)
"""A transaction that is still open may yet add a trip this old."""
TIMEOUT_S = 15

logger = logging.getLogger(__name__)


def export() -> None:
    gcp_project = variable("GCP_PROJECT")
    if not gcp_project or (period := _claim_period()) is None:
        return
    start, end = period
    projects = Project.objects.filter(is_demo=False)
    trips = Trip.objects.filter(project__in=projects, received_at__gt=start, received_at__lte=end)
    counts = trips.filter(action="stop", shadow=False).values_list("agent__name", "reason").annotate(Count("pk"))
    series = [_series(gcp_project, agent, reason, stops, end) for agent, reason, stops in counts]
    written = 0
    try:
        for written in range(0, len(series), SERIES_PER_REQUEST):
            part = series[written : written + SERIES_PER_REQUEST]
            client().create_time_series(name=f"projects/{gcp_project}", time_series=part, timeout=TIMEOUT_S)
    except Exception as error:
        logger.warning("Cloud Monitoring did not take the stops: %s", error)
        # The next point covers this period too, unless some of it may have been written: a 400 can be partial.
        if not written and getattr(error, "code", None) != 400:
            with writing():
                Pulse.objects.filter(name=PULSE, at=end).update(at=start)


@cache
def client() -> Any:
    from google.cloud.monitoring_v3 import MetricServiceClient

    return MetricServiceClient()


def _claim_period() -> tuple[datetime, datetime] | None:
    """Points must come in order and seconds apart, so one worker takes each period."""
    end = timezone.now() - SETTLING
    with writing():
        start = Pulse.objects.get_or_create(name=PULSE, defaults={"at": end - timedelta(minutes=1)})[0].at
        claimed = end - start >= SPACING and Pulse.objects.filter(name=PULSE, at=start).update(at=end)
    return (start, end) if claimed else None


def _series(gcp_project: str, agent: str, reason: str, stops: int, end: datetime) -> dict[str, Any]:
    return {
        "metric": {"type": METRIC, "labels": {"agent_id": agent, "trip_reason": reason}},
        "resource": {"type": "global", "labels": {"project_id": gcp_project}},
        "metric_kind": "GAUGE",
        "value_type": "INT64",
        "points": [{"interval": {"end_time": end}, "value": {"int64_value": stops}}],
    }
