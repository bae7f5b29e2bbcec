"""Counts the rounds that agents or workflow steps go with nothing new. Three rules share it."""

from collections import Counter
from typing import Literal

from msgspec import Struct

from runguard.engine.events import Reading
from runguard.engine.verdicts import Action

Gain = Literal["none", "repeat", "unclear", "news", "work"]
"""What a stretch of steps brought: no sign, old words, fresh words only, a new fact, or a new tool result."""
_ORDER: dict[Gain, int] = {"none": 0, "repeat": 1, "unclear": 2, "news": 3, "work": 4}

TURNS_REMEMBERED = 256
UNREAD_TOKENS = 100
"""A reply this long, whose text we were not sent, may have said anything."""
STEER_SHARE = 2 / 3
REPEATED_SHARE = 1 / 4


def gain_of(reading: Reading) -> Gain:
    if reading.type == "tool":
        return "repeat" if reading.fruitless else "work"
    if reading.talk is None:
        return "news" if reading.output_tokens > UNREAD_TOKENS else "none"
    if reading.talk.advances:
        return "news"
    return "repeat" if reading.talk.fruitless or reading.talk.novelty <= 0.5 else "unclear"


def best(gain: Gain, other: Gain) -> Gain:
    return gain if _ORDER[gain] >= _ORDER[other] else other


class Turn(Struct, array_like=True):
    index: int
    sender: str
    receiver: str
    gain: Gain


class Cycle(Struct):
    action: Action
    rounds: float
    members: list[str]
    steps: list[int]

    @property
    def names(self) -> str:
        *others, last = [name or "an unnamed agent" for name in self.members[:4]]
        if len(self.members) > 4:
            others, last = [*others, last], f"{len(self.members) - 4} more"
        return f"{', '.join(others)} and {last}" if others else last


class Rounds(Struct, omit_defaults=True):
    turns: list[Turn] = []
    steered: bool = False

    def clear(self) -> None:
        self.turns, self.steered = [], False

    def add(self, turn: Turn, limit: int) -> Cycle | None:
        """The cycle that this turn carries on, once it has gone on for long enough to act."""
        if turn.gain == "work":
            self.clear()
            return None
        if turn.gain == "news":  # idle talk lets slip a new figure now and then, which is no fresh start
            self.turns, self.steered = self.turns[(len(self.turns) + 1) // 2 :], False
            return None
        self.turns = [*self.turns[1 - TURNS_REMEMBERED :], turn]
        # The way into a cycle is no part of it, and neither is a panel whose members each speak once.
        passes = Counter((old.sender, old.receiver) for old in self.turns)
        circling = [old for old in self.turns if passes[old.sender, old.receiver] > 1]
        if passes[turn.sender, turn.receiver] < 2:
            return None
        members = list(dict.fromkeys(name for old in circling for name in (old.sender, old.receiver)))
        rounds = len(circling) / len(members)
        repeats = sum(old.gain != "unclear" for old in circling)
        if rounds < STEER_SHARE * limit or repeats < REPEATED_SHARE * len(circling):
            return None
        action: Action = "stop" if rounds >= limit and self.steered else "steer"
        self.steered = True
        return Cycle(action, round(rounds, 1), members, [old.index for old in circling])
