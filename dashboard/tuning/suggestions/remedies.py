"""The smallest edits that would have let a wrong trip pass, found by judging its session under each."""

from bisect import bisect_left
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from dashboard.history.journal import recorded
from dashboard.history.models import Trip
from dashboard.pages.formats import reason_label
from dashboard.tuning.backtests.judging import Judgement, as_edited, pushing
from dashboard.tuning.paths import flatten, merged, nest
from dashboard.tuning.scope import Scope
from dashboard.tuning.suggestions.numbers import above
from runguard.config import SETTINGS
from runguard.engine.events import Reading
from runguard.engine.verdicts import Verdict
from runguard.reasons import Reason

MOST_TOOLS = 3
MOST_LIMITS = 5
"""Raising one limit can leave the session to the next rule. An edit of more than this many is not small."""

Values = dict[str, Any]


class Remedy(NamedTuple):
    title: str
    edit: Values


class Search:
    def __init__(self, scope: Scope, trip: Trip) -> None:
        self.scope, self.trip = scope, trip
        self.entries = recorded(trip.session)
        steps = (entry.event for entry in self.entries if isinstance(entry.event, Reading))
        self._tool_at = {step.index: step.name for step in steps if step.type == "tool"}

    def passes(self, edit: Values) -> bool:
        return self._judge(edit).upholding(self.trip) is None

    def remedies(self) -> list[Remedy]:
        """Those that work, the narrowest first. None where the trip passes as it is."""
        if self.trip.reason == Reason.PAUSED or self.passes({}):
            return []
        found: list[Remedy] = []
        for remedy in self._candidates():
            if remedy.edit and all(remedy.edit != other.edit for other in found) and self.passes(remedy.edit):
                found.append(remedy)
        return found or [remedy for remedy in self._last_resorts() if self.passes(remedy.edit)][:1]

    def _candidates(self) -> Iterator[Remedy]:
        tools = sorted({self._tool_at[step] for step in self.trip.steps if step in self._tool_at})
        if not 0 < len(tools) <= MOST_TOOLS:
            yield _raising(self._raised(None))
            return
        names = ", ".join(tools)
        yield Remedy(f"Treat {names} as polling", {"tools": {tool: {"polling": True} for tool in tools}})
        yield _raising(self._raised(tools[0] if len(tools) == 1 else None))
        yield Remedy(f"Exempt {names}", {"tools": {tool: {"exempt": True} for tool in tools}})

    def _last_resorts(self) -> Iterator[Remedy]:
        """To switch a cap off is never a small edit."""
        reason, setting = self.trip.reason, SETTINGS.get(self.trip.field)
        if setting and not setting.cap:
            for action, words in (("steer", "Only steer"), ("log", "Only log"), ("off", "Ignore")):
                yield Remedy(f"{words} {reason_label(reason).lower()}", {"actions": {reason: action}})

    def _raised(self, tool: str | None) -> Values:
        """Each limit that the session crosses, raised just enough: for that tool alone, where a limit can be."""
        edit: Values = {}
        for _ in range(MOST_LIMITS):
            verdict = self._judge(edit).upholding(self.trip)
            if verdict is None:
                return edit
            edit = self._cleared(verdict, edit, tool)
            if not edit:
                break
        return edit if self.passes(edit) else {}

    def _cleared(self, verdict: Verdict, edit: Values, tool: str | None) -> Values:
        setting = SETTINGS.get(verdict.field)
        if setting is None or setting.high is None:
            return {}
        path = ("tools", tool, verdict.field) if tool and setting.per_tool else (verdict.field,)

        def at(value: float) -> Values:
            return merged(edit, nest({path: value}))

        # Another rule's stop would hide how far this one goes.
        alone: Values = {"actions": {reason: "off" for reason in Reason if reason != verdict.reason}}
        alone |= {name: other.high for name, other in SETTINGS.items() if other.cap and name != verdict.field}

        def clears(value: float) -> bool:
            remaining = self._judge(merged(at(value), alone)).upholding(self.trip)
            return remaining is None or remaining.field != verdict.field

        values = above(setting, setting.low or 0)
        index = _first(lambda index: clears(values[index]), len(values))
        return at(values[index]) if index < len(values) else {}

    def _judge(self, edit: Values) -> Judgement:
        pushed = self.scope.layers_with(merged(self.scope.saved.values, edit))
        return as_edited(self.entries, pushing(project=pushed.project, dashboard=pushed.dashboard))


def _raising(edit: Values) -> Remedy:
    limits = "the limit" if len(flatten(edit)) == 1 else "the limits"
    whose = f" for {', '.join(edit['tools'])} only" if list(edit) == ["tools"] else ""
    return Remedy(f"Raise {limits}{whose}", edit)


def _first(holds: Callable[[int], bool], length: int) -> int:
    """The first index from which it holds. That is mostly near the start, and a range may be 10^12 long."""
    low, high = 0, 1
    while high < length and not holds(high - 1):
        low, high = high, high * 2
    return bisect_left(range(length), True, low, min(high, length), key=holds)
