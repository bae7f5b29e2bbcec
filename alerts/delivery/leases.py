"""Takes messages out of the outbox for one attempt, and writes down what came of it.

These writes do not wait for the disk: if a power cut undoes one, the message is only sent again.
"""

import random
from dataclasses import dataclass
from datetime import datetime, timedelta
from uuid import UUID, uuid4

from django.db.models import F
from django.utils import timezone

from alerts.channels.failures import DestinationDead, PayloadRejected, SendError, TryLater
from alerts.delivery import outbox
from alerts.models import Attempt, Channel, Delivery, Route
from dashboard.database import writing

LEASE_S = 45.0
FIRST_RETRY_S = 2.0
LONGEST_RETRY_S = 300.0
LONGEST_CHANNEL_REST_S = 30.0
SLOW_S = 5.0
THROTTLED_TOO_LONG = 5
"""429s in a row after which a channel counts as failing."""
BACKLOG = 5
"""More messages than this, due for one chat, go as a digest."""
DIGEST_SIZE = 1000
DIGEST_SPACING_S = 30.0


@dataclass(frozen=True)
class Lease:
    token: UUID
    channel: Channel
    deliveries: list[Delivery]
    """Several make a digest."""
    attempts: list[Attempt]

    @property
    def route(self) -> Route:
        return self.deliveries[0].route

    @property
    def sealed_address(self) -> str:
        return self.route.sealed_address or self.channel.sealed_address


def claim(channel_id: int) -> Lease | None:
    """The channel's next message, unless it must wait. A channel has one lease at a time."""
    with writing(sync=False):
        channel = _locked(channel_id)
        now = timezone.now()
        if channel is None or not ((chance := outbox.next_chance(channel_id)) and chance <= now):
            return None
        due = outbox.first_in_line(channel_id).filter(due_at__lte=now).select_related("route")
        deliveries = list(due[: DIGEST_SIZE if channel.service.chat else 1])
        return take(channel, deliveries if len(deliveries) > BACKLOG else deliveries[:1])


def take(channel: Channel, deliveries: list[Delivery]) -> Lease:
    now, token = timezone.now(), uuid4()
    Delivery.objects.filter(pk__in=[delivery.pk for delivery in deliveries]).update(
        lease=token, leased_until=now + timedelta(seconds=LEASE_S), tries=F("tries") + 1
    )
    attempts = Attempt.objects.bulk_create(Attempt(delivery=delivery, started_at=now) for delivery in deliveries)
    return Lease(token, channel, deliveries, attempts)


def settle(lease: Lease, error: SendError | None, thread: str | None, duration_s: float) -> None:
    """Record the attempt. If the lease was lost meanwhile, the messages are their new holder's to settle."""
    with writing(sync=False):
        channel = _locked(lease.channel.pk)
        if channel is None:
            return
        now = timezone.now()
        note = f"Sent in a digest of {len(lease.deliveries)}." if len(lease.deliveries) > 1 else ""
        Attempt.objects.filter(pk__in=[attempt.pk for attempt in lease.attempts]).update(
            outcome=_outcome(error), detail=str(error or note), duration_s=duration_s
        )
        if isinstance(error, DestinationDead) and lease.sealed_address != channel.sealed_address:
            # The channel has another address by now. Only a page tied to the old one is beyond help.
            error = (PayloadRejected if lease.route.sealed_address else TryLater)(str(error))
        _settle_deliveries(lease, channel, error, now)
        _settle_channel(lease, channel, error, duration_s, now)
        if error is None and len(lease.deliveries) == 1:
            route = Route.objects.filter(pk=lease.route.pk)
            if channel.service.pages:
                route.update(sealed_address=lease.sealed_address)
            if thread:
                route.filter(thread="").update(thread=str(thread)[:100])


def _locked(channel_id: int) -> Channel | None:
    return Channel.objects.select_for_update(no_key=True).filter(pk=channel_id).first()


def _outcome(error: SendError | None) -> str:
    outcomes: dict[type, str] = {PayloadRejected: Attempt.Outcome.REJECTED, DestinationDead: Attempt.Outcome.DEAD}
    return outcomes.get(type(error), Attempt.Outcome.RETRY) if error else Attempt.Outcome.DELIVERED


def _settle_deliveries(lease: Lease, channel: Channel, error: SendError | None, now: datetime) -> None:
    first = lease.deliveries[0]
    rejected = isinstance(error, PayloadRejected)
    only_a_test = all(delivery.event == "test" for delivery in lease.deliveries)
    changes: dict[str, object]
    if error is None:
        changes = {"state": Delivery.State.DELIVERED, "finished_at": now}
    elif only_a_test or (rejected and (first.plain or not channel.service.chat)):
        changes = {"state": Delivery.State.FAILED, "finished_at": now}
    elif isinstance(error, TryLater):
        wait_s = error.wait_s or _backoff(first.tries, LONGEST_RETRY_S)
        changes = {"due_at": now + timedelta(seconds=wait_s)}
    else:
        changes = {"plain": first.plain or rejected}
    held = Delivery.objects.filter(pk__in=[delivery.pk for delivery in lease.deliveries])
    held.filter(lease=None).update(leased_until=None)
    held.filter(lease=lease.token).update(lease=None, leased_until=None, **changes)


def _settle_channel(lease: Lease, channel: Channel, error: SendError | None, duration_s: float, now: datetime) -> None:
    rest_s = channel.service.spacing_s
    if error is None:
        if channel.failures:  # it is back, so nothing need sit out its backoff
            outbox.reopen(channel)
        slow = duration_s > SLOW_S
        channel.health = Channel.Health.SLOW if slow else Channel.Health.OK
        channel.problem = f"Its last answer took {duration_s:.0f} s." if slow else ""
        channel.failures, channel.delivered_at = 0, now
        rest_s = DIGEST_SPACING_S if len(lease.deliveries) > 1 else rest_s
    else:
        throttled = isinstance(error, TryLater) and error.throttled
        if not throttled or channel.failures >= THROTTLED_TOO_LONG or error.wait_s > LONGEST_RETRY_S:  # type: ignore[attr-defined]
            channel.health = Channel.Health.DEAD if isinstance(error, DestinationDead) else Channel.Health.FAILING
            channel.problem = str(error)
        if isinstance(error, TryLater):
            rest_s = max(rest_s, error.wait_s or _backoff(channel.failures - 1, LONGEST_CHANNEL_REST_S))
        channel.failures += 1
    channel.free_at = now + timedelta(seconds=rest_s)
    channel.save(update_fields=["health", "problem", "failures", "delivered_at", "free_at"])


def _backoff(earlier_failures: int, longest_s: float) -> float:
    return min(FIRST_RETRY_S * 2 ** min(earlier_failures, 20), longest_s) * random.uniform(0.75, 1)
