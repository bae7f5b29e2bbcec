"""Turns what tallies found into trip rows."""

from collections import Counter, defaultdict
from functools import cache

from django.db.models import F

from dashboard.control.models import ConfigVersion
from dashboard.database import execute_many
from dashboard.history.models import Trip
from dashboard.history.tally import Tally

ADD_REFUSALS = f"UPDATE {Trip._meta.db_table} SET refusals = refusals + %s WHERE session_id = %s AND position = %s"


class TripChanges:
    def __init__(self) -> None:
        self._tallies: list[tuple[Tally, Tally | None]] = []

    def add(self, tally: Tally, undone: Tally | None) -> None:
        """`undone` is the tally of the journal that this one replaces."""
        if tally.trips or tally.refusals or tally.pause_refusals or undone:
            self._tallies.append((tally, undone))

    def save(self) -> list[Trip]:
        """Once the sessions are saved. The result is the new trips."""
        new, earlier = [], []
        for tally, undone in self._tallies:
            for trip in [*tally.trips, *tally.pauses.values()]:
                trip.project, trip.agent, trip.session = tally.session.project, tally.session.agent, tally.session
                trip.refusals = tally.refusals.pop(trip.position, 0)
            earlier += [(count, tally.session.pk, position) for position, count in tally.refusals.items()]
            new += _not_stored_yet(tally) if undone else tally.trips
        execute_many(ADD_REFUSALS, earlier)
        new += self._pauses()
        return new and Trip.objects.bulk_create(new)

    def _pauses(self) -> list[Trip]:
        """A pause is one trip, however many sessions it refuses."""
        pause_of = cache(_pause_in_force)
        firsts: dict[tuple[int, int], Trip] = {}
        refused: Counter[tuple[int, int]] = Counter()
        for tally, undone in self._tallies:
            agent = tally.session.agent_id
            for version, trip in tally.pauses.items():
                firsts.setdefault((agent, pause_of(agent, version)), trip)
            for version, count in tally.pause_refusals.items():
                refused[agent, pause_of(agent, version)] += count
            for version, count in undone.pause_refusals.items() if undone else ():
                refused[agent, pause_of(agent, version)] -= count
        new = []
        for (agent, pause), count in refused.items():
            stored = Trip.objects.filter(agent=agent, pause=pause).update(refusals=F("refusals") + count)
            if not stored and (first := firsts.get((agent, pause))):
                first.pause, first.refusals = pause, max(count - 1, 0)
                new.append(first)
        return new


def _pause_in_force(agent: int, version: int) -> int:
    pauses = ConfigVersion.objects.filter(agent=agent, kind=ConfigVersion.Kind.PAUSE, number__lte=version)
    return pauses.values_list("number", flat=True).first() or version


def _not_stored_yet(tally: Tally) -> list[Trip]:
    """A rewritten journal's trips take over the rows, links and marks of their like. The other rows go."""
    stored = defaultdict(list)
    for row in tally.session.trips.filter(pause=None).order_by("-position"):
        stored[row.reason, row.action, row.shadow].append(row)
    new = []
    for trip in tally.trips:
        if like := stored[trip.reason, trip.action, trip.shadow]:
            row = like.pop()
            trip.pk, trip.mark, trip.marked_by_id, trip.marked_at = row.pk, row.mark, row.marked_by_id, row.marked_at
            trip.received_at = row.received_at
            trip.save(force_update=True)
        else:
            new.append(trip)
    Trip.objects.filter(pk__in=[row.pk for rows in stored.values() for row in rows]).delete()
    return new
