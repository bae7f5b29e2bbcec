"""Tells a call from a return or a transfer where a recording gives only depths."""

from msgspec import Struct

from runguard.engine.signals.recent import remember
from runguard.engine.signals.text import lazily
from runguard.engine.steps import Via

AGENTS_REMEMBERED = 64

_serial = lazily(r"[-_:# ][a-zA-Z]*+\d.*")


class Levels(Struct, omit_defaults=True):
    depths: dict[str, int] = {}
    """Where each agent that is not at the top was last seen."""

    def infer(self, sender: str, receiver: str, depth: int) -> Via:
        level = self.depths.get(sender, 0)
        if depth < level:
            return "return"
        # An agent cannot pass control to itself: it has started another of its kind.
        return "call" if depth > level or (depth and sender == receiver) else "transfer"

    def follow(self, sender: str, receiver: str, depth: int, via: Via | None) -> Via:
        via = via or self.infer(sender, receiver, depth)
        if depth:
            remember(self.depths, receiver, depth, AGENTS_REMEMBERED)
        else:
            self.depths.pop(receiver, None)
        return via


def kind_of_agent(name: str) -> str:
    """Agents that are made as needed are often numbered: "worker-2.1" and "worker_9f3a" are workers."""
    return _serial().sub("", name).rstrip("0123456789._- ")
