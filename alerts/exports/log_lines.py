"""Each trip as one line of JSON on standard output, in the form that Cloud Logging reads."""

import json
import logging

from dashboard.accounts.models import Project
from dashboard.history.models import Trip

logger = logging.getLogger("alerts.trips")


def log_trips(project: Project, trips: list[Trip]) -> None:
    for trip in trips:
        labels = {"trip_reason": trip.reason, "agent_id": trip.agent.name}
        line = {
            "severity": "WARNING",
            "message": f"RunGuard trip: {trip.reason}: {trip.detail}",
            "time": trip.time.isoformat(),
            "logging.googleapis.com/labels": labels,
            **labels,
            "project": project.slug,
            "session_id": trip.session.external_id,
            "trip_id": trip.pk,
            "action": trip.action,
            "shadow": trip.shadow,
            "cost_usd": trip.cost_usd,
        }
        logger.warning("%s", json.dumps(line))
