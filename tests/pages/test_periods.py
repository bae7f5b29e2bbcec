from datetime import UTC, datetime, timedelta
from itertools import pairwise
from zoneinfo import ZoneInfo

import pytest
import time_machine
from django.utils import timezone

from dashboard.pages.queries.periods import DAY, HOUR, MINUTE, Period

BERLIN = ZoneInfo("Europe/Berlin")


def local(*parts):
    return datetime(*parts, tzinfo=BERLIN).astimezone(UTC)


def lengths(period, zone=BERLIN):
    with timezone.override(zone):
        return [end - start for start, end in pairwise(period.edges)]


@pytest.mark.parametrize(("month", "day", "hours"), [(3, 29, 23), (10, 25, 25)])
def test_the_day_that_clocks_change_has_its_true_length(month, day, hours):
    midnight = local(2026, month, day)
    assert hours * HOUR in lengths(Period(midnight - 15 * DAY, midnight + 15 * DAY))
    assert lengths(Period(midnight, local(2026, month, day + 1))) == [HOUR] * hours


def test_hourly_bars_follow_a_clock_that_is_half_an_hour_off():
    start = datetime(2026, 1, 1, tzinfo=UTC)
    assert lengths(Period(start, start + DAY), ZoneInfo("Asia/Kolkata")) == [30 * MINUTE, *[HOUR] * 23, 30 * MINUTE]


@pytest.mark.parametrize("span", [MINUTE, HOUR, 19 * HOUR, 7 * DAY, 100 * DAY, 9999 * DAY])
def test_any_span_is_covered_by_a_few_bars(span):
    found = lengths(Period.last(span))
    assert sum(found, timedelta()) == span
    assert len(found) <= 38


@time_machine.travel(datetime(2026, 5, 5, 10, 7, 30, tzinfo=UTC), tick=False)
def test_a_period_ends_with_the_rollup_that_is_being_filled():
    assert Period.last(HOUR).end.minute == 8
    assert Period.last(DAY).end.minute == 15
