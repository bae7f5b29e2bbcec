from collections.abc import Iterable, Mapping
from contextlib import suppress

from django.core.exceptions import ValidationError
from django.utils import timezone
from msgspec.structs import replace

from alerts import wording
from alerts.actions.incidents import Refused
from alerts.channels.address import Address, BadAddress
from alerts.channels.failures import DestinationDead, SendError
from alerts.channels.webhook import new_signing_secret
from alerts.delivery import leases, outbox, sender
from alerts.live import refresh_pages
from alerts.models import Channel, Delivery, Route, Rule
from alerts.nudging import nudge
from alerts.vault import seal, unseal
from dashboard.accounts.audit import audit
from dashboard.database import writing


def save_channel(
    channel: Channel, given: Mapping[str, str], author: object, rules: Iterable[Rule] | None = None
) -> str | None:
    """Raises `ValidationError`. Parts of the address, and rules, that are not given stay as they are.

    The result is a webhook's signing secret, if one had to be made: this is the one time that it can be shown.
    """
    service, address = channel.service, Address()
    with suppress(DestinationDead):
        address = unseal(channel.sealed_address)
    changes = {name: given[name] for name in service.fields if given.get(name)}
    address = service.edited(address, changes)
    made = new_signing_secret() if "signing_secret" in service.fields and not address.signing_secret else None
    address = replace(address, signing_secret=made or address.signing_secret)
    try:
        service.check(address)
    except BadAddress as error:
        raise ValidationError({error.field: str(error)}) from None
    channel.sealed_address, channel.destination = seal(address), service.describe(address)[:300]
    with writing():
        action = "edit" if channel.pk else "create"
        channel.save(update_fields=["name", "sealed_address", "destination"] if channel.pk else None)
        if rules is not None:
            channel.rules.set(rules)
        if changes and action == "edit":
            outbox.reopen(channel)
            channel.refresh_from_db()
        _note(channel, author, action)
    return made


def remove_channel(channel: Channel, author: object) -> None:
    """It gets no new incidents, but still hears how those that it was told of end."""
    now = timezone.now()
    with writing():
        Channel.objects.filter(pk=channel.pk).update(removed_at=now)
        channel.rules.clear()
        waiting = outbox.waiting().filter(channel=channel)
        untold = waiting.filter(event="trigger")
        if channel.service.pages:  # an attempt that timed out may still have opened a page
            untold = untold.filter(attempts=None)
        Route.objects.filter(deliveries__in=untold).delete()
        waiting.exclude(event="resolve").update(state=Delivery.State.FAILED, finished_at=now, lease=None)
        _note(channel, author, "delete")


def send_test(channel: Channel, author: object) -> SendError | None:
    """Send a test now, as an alert would go. The result is what went wrong."""
    message = wording.sample_message(channel, author)
    with writing():
        route = Route.objects.create(channel=channel)
        lease = leases.take(channel, outbox.enqueue([route], message))
        if channel.service.pages:
            outbox.enqueue([route], replace(message, event="resolve"))
    error = sender.attempt(lease)
    with writing():
        _note(channel, author, "test")
    return error


def resend(delivery: Delivery, author: object) -> None:
    if delivery.channel.removed_at:
        raise Refused("The channel was deleted.")
    with writing():
        outbox.requeue(delivery)
        _note(delivery.channel, author, "resend")
    delivery.refresh_from_db()


def _note(channel: Channel, author: object, action: str) -> None:
    assert channel.project
    audit(channel.project, author, f"alert_channel.{action}", channel, kind=channel.kind)
    refresh_pages(channel.project.pk)
    nudge(channel.project.pk)
