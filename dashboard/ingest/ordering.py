"""Keeps a journal in its writer's order when batches overtake each other. Clocks are too coarse to tell."""

from typing import NamedTuple

import msgspec

from dashboard.history.models import Session
from dashboard.history.tally import Carry, Overtaker
from runguard.transport.wire import Slice

OVERTAKERS_REMEMBERED = 64


class Turn(NamedTuple):
    writer: str
    sequence: int
    unbroken_since: int
    """Every batch from this one to `sequence` has arrived. Above 0, an earlier one may yet."""


class OutOfTurn(Slice, kw_only=True):
    """A slice of a batch that came late, or ahead of a missing one."""

    turn: Turn


class Placement:
    """Where slices go in their session's journal. A late batch comes alone, so they all go in one place."""

    def __init__(self, session: Session, parts: list[Slice]) -> None:
        self.before: int | None = None
        """The position of the first entry that overtook them, if any did."""
        self._overtakers: list[Overtaker] | None = None
        if any(isinstance(piece, OutOfTurn) for piece in parts):
            self._overtakers = Carry.of(session).overtakers
            self._place(self._overtakers, session.entries, parts)

    def remember(self, session: Session) -> None:
        """Once the session is tallied."""
        if self._overtakers is not None:
            carry = Carry.of(session)
            carry.overtakers = self._overtakers[-OVERTAKERS_REMEMBERED:]
            session.carry = msgspec.msgpack.encode(carry)

    def _place(self, overtakers: list[Overtaker], position: int, parts: list[Slice]) -> None:
        if isinstance(parts[0], OutOfTurn):
            turn = parts[0].turn
            later = [other for other in overtakers if other.writer == turn.writer and other.sequence > turn.sequence]
            if later:
                self.before = position = min(other.position for other in later)
                for other in overtakers:
                    if other.position > position or other in later:
                        other.position += sum(len(piece.entries) for piece in parts)
        for piece in parts:
            if isinstance(piece, OutOfTurn) and piece.turn.unbroken_since:
                writer, sequence, since = piece.turn
                # No batch can come between those of an unbroken run, so its first stands for them all.
                if not any(other.writer == writer and since <= other.sequence <= sequence for other in overtakers):
                    overtakers.append(Overtaker(writer, sequence, position))
            position += len(piece.entries)
