from alerts.models.bookkeeping import Pulse, TripCount, Watch
from alerts.models.incidents import Group, Incident, Silence
from alerts.models.outbox import Attempt, Channel, Delivery, Route
from alerts.models.rules import Rule

__all__ = [
    "Attempt",
    "Channel",
    "Delivery",
    "Group",
    "Incident",
    "Pulse",
    "Route",
    "Rule",
    "Silence",
    "TripCount",
    "Watch",
]
