"""The interface that every kind of channel implements."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from urllib.parse import urlsplit

from msgspec.structs import replace

from alerts.channels.address import Address
from alerts.channels.message import Event, Message


@dataclass(frozen=True, kw_only=True)
class Envelope:
    message: Message
    id: str
    """The same on every attempt at this message."""
    thread: str = ""
    """What `send` returned for the incident's first message."""
    plain: bool = False
    """The full message was rejected: send bare text."""


class Kind(ABC):
    name: str
    title: str
    fields: tuple[str, ...]
    """The parts of an `Address` that it uses."""
    events: tuple[Event, ...] = ("trigger", "reminder", "acknowledge", "resolve")
    spacing_s: float = 0
    """The pause between two messages that keeps within the service's rate limit."""
    chat = False
    """People read it: a backlog goes as one digest, and a rejected message is tried again as bare text."""
    pages = False
    """It wakes people and keeps alerts open: shadow stops stay away, and a resolve goes where its trigger went."""

    @abstractmethod
    def check(self, address: Address) -> None:
        """Raise `BadAddress` unless the address is complete and allowed."""

    @abstractmethod
    def send(self, address: Address, envelope: Envelope) -> str | None:
        """Make one attempt, or raise a `SendError`. The result is a thread to reply in, if the service names one."""

    def edited(self, address: Address, changes: dict[str, str]) -> Address:
        """A secret that travels in requests is dropped when the URL changes, or an edit could send it anywhere."""
        if changes.get("url", address.url) != address.url:
            address = replace(address, token="", routing_key="")
        elif changes.keys() & {"token", "region"} and not address.token and "url" not in changes:
            address = replace(address, url="")  # a webhook gives way to a bot, and a URL to a region
        return replace(address, **changes)

    def describe(self, address: Address) -> str:
        """What may be shown of the address."""
        return urlsplit(address.url).hostname or ""
