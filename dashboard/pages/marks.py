"""A person's judgement of a trip."""

from django.contrib.auth.models import User
from django.utils import timezone

from dashboard.accounts.audit import audit
from dashboard.database import writing
from dashboard.history.models import Trip


def mark_trip(trip: Trip, mark: str, user: User) -> None:
    """`mark` is a `Trip.Mark`, or "" to take one back."""
    trip.mark = mark
    trip.marked_by, trip.marked_at = (user, timezone.now()) if mark else (None, None)
    with writing():
        trip.save(update_fields=["mark", "marked_by", "marked_at"])
        audit(trip.project, user, "trip.mark", trip.session, trip=trip.pk, mark=mark)
