"""In a group chat, with no handoffs, one speaker gives the same order in ever other words. Trips as `delegation_loop`.

The others bring news, so the talk is not idle. Nothing marks a message as an order, so this only steers.
"""

from msgspec import Struct

from runguard.config import BreakerConfig
from runguard.engine.events import Reading
from runguard.engine.rules.streak import STEPS_KEPT
from runguard.engine.rules.teams.gain import TERSE_CHARS, Gain
from runguard.engine.rules.teams.rounds import later_half
from runguard.engine.signals.recent import remember
from runguard.engine.verdicts import Finding
from runguard.reasons import Reason


class Speaker(Struct, array_like=True):
    orders: list[int] = []
    """The steps at which it said again what had been said."""
    heard_news: bool = False
    """From the others, since it last spoke."""


class ChatOrders(Struct, omit_defaults=True):
    speakers: dict[str, Speaker] = {}
    has_handoffs: bool = False

    def observe(self, reading: Reading, gain: Gain, config: BreakerConfig) -> Finding | None:
        self.has_handoffs |= reading.type == "handoff"
        if self.has_handoffs:
            return None
        for name, other in self.speakers.items():
            other.heard_news |= name != reading.agent and gain >= Gain.NEWS
        if reading.type == "tool":  # it is not only giving orders
            self.speakers.pop(reading.agent, None)
        if reading.type != "model" or reading.talk is None:
            return None
        speaker = remember(self.speakers, reading.agent, self.speakers.get(reading.agent) or Speaker())
        heard_news, speaker.heard_news = speaker.heard_news, False
        if gain >= Gain.NEWS:
            speaker.orders = later_half(speaker.orders)
        # "Next page", word for word, may go on while pages come.
        if not (heard_news and gain == Gain.OLD_WORDS and reading.talk.similarity < 1):
            return None
        if reading.chars > TERSE_CHARS:
            speaker.orders = [*speaker.orders[-max(STEPS_KEPT, config.delegation_window) :], reading.index]
        return _finding(reading.agent, speaker.orders, config.delegation_window)


def _finding(agent: str, orders: list[int], limit: int) -> Finding | None:
    if len(orders) <= limit:
        return None
    return Finding(
        reason=Reason.DELEGATION_LOOP,
        action="steer",
        detail=f"{agent or 'One speaker'} has said much the same {len(orders)} times, whatever the others answered.",
        field="delegation_window",
        limit=limit,
        value=len(orders),
        subject=agent,
        steps=orders,
    )
