"""Keeps the count of trips that Prometheus reads."""

from collections import Counter

from alerts.models import TripCount
from dashboard.accounts.models import Project
from dashboard.database import execute_many
from dashboard.history.models import Trip

_TABLE = TripCount._meta.db_table
_ADD = (
    f"INSERT INTO {_TABLE} (project_id, agent, reason, action, shadow, count) VALUES (%s, %s, %s, %s, %s, %s) "
    f"ON CONFLICT (project_id, agent, reason, action, shadow) DO UPDATE SET count = {_TABLE}.count + excluded.count"
)


def count_trips(project: Project, trips: list[Trip]) -> None:
    """In ingest's transaction, which holds the agents' locks."""
    counts = Counter((trip.agent.name, str(trip.reason), trip.action, trip.shadow) for trip in trips)
    execute_many(_ADD, ((project.pk, *key, count) for key, count in counts.items()))
