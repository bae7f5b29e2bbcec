"""A session's journal, arranged for reading: its steps, and what the breaker did between them."""

from bisect import bisect_right
from collections.abc import Iterable
from datetime import UTC, datetime
from itertools import chain
from typing import Literal

from msgspec import Struct

from runguard.config import Layers, Policy
from runguard.engine.events import Command, Configured, Reading
from runguard.journal import Entry

NoteKind = Literal["trip", "refusal", "circuit", "config", "command"]
LOOK_BACK = 200


class Row(Struct, gc=False):
    """One step."""

    number: int
    """Its place in the timeline: the engine's index, unless the engine started anew part of the way."""
    position: int
    """Of its entry in the journal."""
    entry: Entry
    reading: Reading
    spent_usd: float
    """By the session, this step included."""

    @property
    def time(self) -> datetime:
        return datetime.fromtimestamp(self.entry.time, UTC)


class Note(Struct):
    """Something between two steps."""

    kind: NoteKind
    position: int
    entry: Entry
    after: int
    """The number of the step before it; -1 before the first."""
    count: int = 1
    """Refusals in a row are one note."""

    @property
    def time(self) -> datetime:
        return datetime.fromtimestamp(self.entry.time, UTC)


class Timeline:
    def __init__(self, entries: Iterable[Entry]) -> None:
        self.rows: list[Row] = []
        self.notes: list[Note] = []
        self._configs: list[tuple[int, Layers]] = [(-1, Layers())]
        spent = 0.0
        for position, entry in enumerate(entries):
            event = entry.event
            if type(event) is Reading:  # quicker than `isinstance`, which counts in a long session
                spent += event.cost_usd
                self.rows.append(Row(len(self.rows), position, entry, event, spent))
            elif type(event) is Configured:
                if len(self._configs) > 1:
                    self._note("config", position, entry)
                self._configs.append((position, event.layers))
            elif type(event) is Command:
                self._note("command", position, entry)
            if entry.verdict:
                self._note("trip", position, entry)
            if entry.circuit:
                self._note("circuit", position, entry)
            if entry.refused:
                self._note("refusal", position, entry)

    def policy_at(self, position: int | None = None) -> Policy:
        """The config in force at that place in the journal, or at its end."""
        found = len(self._configs) if position is None else bisect_right(self._configs, position, key=lambda c: c[0])
        return Policy.of(self._configs[found - 1][1])

    def step_before(self, position: int) -> int:
        """The number of the last step up to that place in the journal."""
        return bisect_right(self.rows, position, key=lambda row: row.position) - 1

    def indexed(self, index: int | None, up_to: int) -> Row | None:
        """The step that the engine called `index` when the timeline had reached the number `up_to`."""
        if index is None or not 0 <= up_to < len(self.rows):
            return None
        usual = up_to - (self.rows[up_to].reading.index - index)
        # Elsewhere only if steps were dropped on the way, or two writers shared the session.
        places = chain([usual] if 0 <= usual <= up_to else [], range(up_to, max(up_to - LOOK_BACK, -1), -1))
        return next((self.rows[number] for number in places if self.rows[number].reading.index == index), None)

    def resembled(self, row: Row) -> Row | None:
        """The earlier step that this one is most like."""
        scores = row.reading.tool or row.reading.talk
        return self.indexed(scores.like if scores else None, row.number - 1)

    def numbers_of(self, indexes: Iterable[int], up_to: int) -> list[int]:
        """The numbers of the steps that a verdict names, in order."""
        return sorted(row.number for index in indexes if (row := self.indexed(index, up_to)))

    def _note(self, kind: NoteKind, position: int, entry: Entry) -> None:
        after = len(self.rows) - 1
        last = self.notes[-1] if self.notes else None
        if kind == "refusal" and last and last.kind == kind and last.after == after:
            last.count += 1
        else:
            self.notes.append(Note(kind, position, entry, after))
