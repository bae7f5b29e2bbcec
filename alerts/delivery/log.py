"""The delivery log, as the pages and the API read it."""

from django.db.models import Prefetch, QuerySet

from alerts.models import Attempt, Delivery

ATTEMPTS_SHOWN = 20


def logged() -> QuerySet[Delivery]:
    """Each has `latest_attempts`, newest first."""
    attempts = Prefetch("attempts", Attempt.objects.order_by("-pk")[:ATTEMPTS_SHOWN], to_attr="latest_attempts")
    return Delivery.objects.select_related("route__incident", "channel").prefetch_related(attempts).defer("message")
