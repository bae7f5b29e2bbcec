"""One stored session, judged again."""

from collections.abc import Callable, Iterable
from itertools import pairwise
from operator import length_hint
from typing import Any, NamedTuple

from msgspec.structs import replace

from dashboard.history.models import Trip
from runguard.config import Layers
from runguard.engine.backtest import rejudge
from runguard.engine.events import Configured
from runguard.engine.verdicts import Verdict
from runguard.journal import Entry, cost_in
from runguard.reasons import Reason

Edit = Callable[[Layers], Layers]


class Judgement(NamedTuple):
    verdicts: list[Verdict]
    """Up to the first stop, enforced or in shadow. A person's stop is no doing of the config, so it is left out."""
    end: int
    """The position in the journal after that stop."""

    @property
    def stop(self) -> Verdict | None:
        return self.verdicts[-1] if self.verdicts and self.verdicts[-1].action == "stop" else None

    @property
    def steered(self) -> bool:
        return any(verdict.action == "steer" for verdict in self.verdicts)

    def upholding(self, trip: Trip) -> Verdict | None:
        """The verdict by which the session still fares as badly as it did in that trip."""
        alike = (
            verdict
            for verdict in self.verdicts
            if verdict.reason == trip.reason and trip.action in (verdict.action, "log")
        )
        return next(alike, self.stop)


def pushing(**pushed: dict[str, Any]) -> Edit:
    """As if the server had pushed these layers. Without its version, one policy serves every session of a program."""
    return lambda layers: replace(layers, version=0, **pushed)


def ran_under(entries: list[Entry], edit: Edit) -> bool:
    """Was the session recorded under just the config that the edit gives it, from its start to its end?"""
    configs = [entry.event.layers for entry in entries if type(entry.event) is Configured]
    return bool(configs) and all(edit(layers) == replace(layers, version=0) for layers in configs)


def as_recorded(entries: list[Entry]) -> Judgement:
    return _until_stop(((entry.verdict, end) for end, entry in enumerate(entries, 1) if entry.verdict), len(entries))


def as_edited(entries: list[Entry], edit: Edit) -> Judgement:
    events = iter([entry.event for entry in entries])
    found = ((verdict, len(entries) - length_hint(events)) for _, verdict in rejudge(events, edit))
    return _until_stop(found, len(entries))


def spend_after(entries: list[Entry], position: int) -> float:
    """What was spent from there until the run really was stopped, or ended."""
    usd = 0.0
    for previous, entry in pairwise(entries[position - 1 :]):
        if previous.verdict and previous.verdict.action == "stop" and not previous.verdict.shadow:
            break
        usd += cost_in(entry)
    return usd


def _until_stop(found: Iterable[tuple[Verdict, int]], length: int) -> Judgement:
    verdicts = []
    for verdict, end in found:
        if verdict.reason != Reason.PAUSED:
            verdicts.append(verdict)
            if verdict.action == "stop":
                return Judgement(verdicts, end)
    return Judgement(verdicts, length)
