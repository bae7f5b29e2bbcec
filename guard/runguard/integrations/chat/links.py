"""Finds the conversation that a request continues, by the reply that its history ends with."""

import os
import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from functools import reduce
from typing import NamedTuple

from msgspec import Struct

from runguard.messages import Message
from runguard.sdk.context import current_session
from runguard.sdk.errors import contained
from runguard.sdk.layers import Asked
from runguard.sdk.process import current_client
from runguard.sdk.run import Run

KEYS_REMEMBERED = 10_000
TWINS_REMEMBERED = 1000
TELLING_CHARS = 200
"""A reply this long identifies its conversation; "You're welcome!" does not."""
TELLING_MESSAGES = 4


class Voice:
    """Stands for one conversation among those of a session."""

    name: str | None = None
    """Given once it answers what another has said, so that the two are judged as speakers."""


@dataclass(eq=False)
class Link:
    """A reply that a later request may continue from."""

    run: Run
    voice: Voice = field(default_factory=Voice)
    asked: Asked | None = None
    reply: Message | None = None
    """Kept where the provider holds the history, so that the next request does not repeat it."""
    prompt_chars: int = 0
    taken: bool = False
    reported: set[int] = field(default_factory=set)
    """The steps after it that are recorded, since a request may be sent again."""


class Keys(NamedTuple):
    exact: Hashable
    loose: Hashable | None = None
    """Holds even where the program trims the history or rewrites its system prompt. None if it would tell nothing."""


class Trail(Struct, frozen=True):
    """What identifies a history so far. Arguments and results are left out: programs reformat and mask them."""

    whole: int = 0
    latest: tuple[int, ...] = ()
    turns: int = 0

    def after(self, message: Message) -> "Trail":
        if message.role == "tool":
            return self
        said = hash((message.role, message.text.strip(), *[call.id or call.name for call in message.calls]))
        latest = (*self.latest, said)[-TELLING_MESSAGES:]
        return Trail(hash((self.whole, said)), latest, self.turns + (message.role != "system"))

    def keys(self, reply: Message, preamble: str = "", end_user: str = "") -> Keys:
        """For a history that ends with this reply."""
        exact = hash((end_user, preamble, self.whole))
        if calls := [(call.id, call.name) for call in reply.calls if call.id]:
            return Keys(exact, hash((end_user, *calls)))
        if len(reply.text) >= TELLING_CHARS:
            return Keys(exact, hash((end_user, *self.latest[-2:])))
        if self.turns >= TELLING_MESSAGES:
            return Keys(exact, hash((end_user, *self.latest)))
        return Keys(exact)


def keys_of(history: Sequence[Message]) -> Keys:
    """For a framework's history that ends with a reply."""
    return reduce(Trail.after, history, Trail()).keys(history[-1])


class Links:
    """Conversations that are alike so far are interchangeable: each request takes one that nobody has continued."""

    def __init__(self) -> None:
        self.clear()

    def clear(self) -> None:
        self._by_key: OrderedDict[Hashable, list[Link]] = OrderedDict()
        self._lock = threading.Lock()

    def add(self, keys: Keys, link: Link) -> None:
        with self._lock:
            for key in filter(None, keys):
                twins = [twin for twin in self._by_key.pop(key, ()) if not twin.taken]
                self._by_key[key] = [*twins[-TWINS_REMEMBERED:], link]
            while len(self._by_key) > KEYS_REMEMBERED:
                self._by_key.popitem(last=False)

    def take(self, keys: Keys, run: Run | None = None) -> Link | None:
        """`run` is the session that the request is known to be in."""
        client = current_client()
        with self._lock:
            for key in keys:
                twins = [link for link in self._by_key.get(key, ()) if link.run is run or not run]
                link = next((link for link in reversed(twins) if not link.taken), None)
                # A second continuation is a branch of the same conversation, unless all it shares is a greeting.
                if link is None and twins and (keys.loose or run):
                    link = twins[-1]
                if link is not None and (run or link.run.client is client):
                    link.taken = True
                    return link
        return None

    def after_fork(self) -> None:
        self._lock = threading.Lock()


links = Links()


@contained
def continued_run(keys: Callable[[], Keys | None]) -> Run | None:
    """For a framework's run that has no conversation id: the session that its history comes from."""
    found = None if current_session() else keys()
    link = links.take(found) if found else None
    return link.run if link else None


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=links.after_fork)
