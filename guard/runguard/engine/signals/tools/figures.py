"""The numbers in a result: which are news, and which only count calls or time."""

import re
from itertools import pairwise

from msgspec import Struct

from runguard.engine.signals.text import digest

KEPT = 48
GOAL_REACH = 100
TREND = 4
"""So many random numbers seldom come in falling order."""
REFERENCE = 1000
"""In an error, a number this large names the incident rather than counting anything."""

_numbers = re.compile(r"\d(?:\d{3}-\d\d-\d\d|\d{0,14}(?:\.\d{1,9})?%?)", re.ASCII).findall


class Interval(Struct, frozen=True):
    """What lies between two results, and so may show in their numbers with nothing having happened."""

    seconds: float
    ticks: dict[float, int]
    """For a counter of calls and one of steps: its rise between the two, and its rise since the last call."""
    shown: list[float]
    """The numbers in the last call's result."""
    quoted: set[float]
    """The numbers in the two calls' arguments."""
    goals: list[float]
    """The numbers that the user named."""
    failed: bool


def figures_of(text: str) -> list[float]:
    """The numbers in order. The middle of a long row is one checksum."""
    found = _numbers(text)
    if not found:
        return []
    if len(found) > KEPT:
        middle = slice(KEPT // 2, -KEPT // 2)
        found[middle] = [str(digest(" ".join(sorted(found[middle]))))]
    figures = []
    for number in found:
        if number[-1] == "%":  # as in "40 of 100"
            figures += [float(number[:-1]), 100.0]
        else:  # the next day must not look like a counter's tick
            figures.append(float(number.replace("-", "") + "000" if "-" in number else number))
    return figures


def nears(value: float, goals: list[float]) -> bool:
    """Is this a count on its way to one of the goals?"""
    return any(0 <= goal - value <= GOAL_REACH for goal in goals)


def changed_figures(now: list[float], before: list[float], interval: Interval) -> list[float]:
    """The numbers of a result that are news beside an earlier result in the same words."""
    if len(now) != len(before):
        return [value for value in _without(now, before) or _without(before, now) if value not in interval.quoted]
    moved = [at for at, value in enumerate(now) if value != before[at] and not _is_idle(now, before, at, interval)]
    return _without([now[at] for at in moved], [before[at] for at in moved])  # the same items, in another order


def shows_headway(rows: list[list[float]]) -> bool:
    """Does a whole number fall from each result to the next, or rise towards a total? `rows` is latest first."""
    now, before = rows[:2]
    if len(set(map(len, rows))) > 1:
        return False
    moved = [at for at, value in enumerate(now) if value != before[at] and value.is_integer()]
    if len(moved) == 1 and now[moved[0]] > before[moved[0]] and _has_total(now, before, moved[0]):
        return True
    return len(rows) == TREND and any(all(new[at] < old[at] for new, old in pairwise(rows)) for at in moved)


def _has_total(now: list[float], before: list[float], at: int) -> bool:
    return at + 1 < len(now) and now[at] <= now[at + 1] == before[at + 1]


def _is_idle(now: list[float], before: list[float], at: int, interval: Interval) -> bool:
    value, rise = now[at], now[at] - before[at]
    if value in interval.quoted and before[at] in interval.quoted:
        return True
    if interval.failed and min(value, before[at]) >= REFERENCE:
        return True
    seconds = interval.seconds
    if interval.failed:  # "attempt 3"
        is_counter = rise == 1 or rise in interval.ticks
    else:
        is_counter = rise in interval.ticks and value - interval.ticks[rise] in interval.shown
    is_clock = seconds > 1 and (abs(rise - seconds) < 1 or abs(rise / 1000 - seconds) < 1)
    return (is_counter or is_clock) and not (_has_total(now, before, at) or nears(value, interval.goals))


def _without(values: list[float], others: list[float]) -> list[float]:
    left = values.copy()
    for value in others:
        if value in left:
            left.remove(value)
    return left
