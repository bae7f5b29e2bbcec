import csv
import io
import time

import pytest

from dashboard.history.models import Trip
from dashboard.pages.queries import exports
from dashboard.pages.queries.trips import TripFilter
from tests.pages.runs import healthy, looping, record


@pytest.fixture
def trips(project, other_project):
    """Each loop is a steer and a stop; the budget is one stop."""
    record(project, looping("search"), session_id="old", start=time.time() - 3 * 86_400)
    record(project, looping("search"), session_id="new")
    record(project, looping("fetch"), session_id="shadow", agent="research", mode="shadow")
    record(project, healthy(), session_id="poor", agent="research", budget_usd=0.1)
    record(other_project, looping("search"), session_id="theirs")


@pytest.mark.parametrize(
    ("query", "sessions"),
    [
        ("", "new new old old poor shadow shadow"),
        ("agent=support", "new new old old"),
        ("agent=nobody", ""),
        ("reason=budget_exceeded", "poor"),
        ("action=steer", "new old shadow"),
        ("tool=fetch", "shadow shadow"),
        ("no_tool=true", "poor"),
        ("shadow=true&action=stop", "shadow"),
        ("range=24h&shadow=false", "new new poor"),
        ("mark=wrong", ""),
    ],
)
def test_filters(trips, signed_in, query, sessions):
    rows = signed_in.get(f"/p/acme/trips?{query}").context["page"].rows
    assert sorted(trip.session.external_id for trip in rows) == sessions.split()


def test_recurring_trips_are_grouped_with_a_count_and_a_trend(trips, signed_in):
    groups = signed_in.get("/p/acme/trips/groups").context["groups"]
    assert [(g.agent.name, g.reason, g.subject, g.count, g.stops, g.shadows) for g in groups] == [
        ("support", "tool_spiral", "search", 4, 2, 0),
        ("research", "tool_spiral", "fetch", 2, 0, 2),
        ("research", "budget_exceeded", "", 1, 1, 0),
    ]
    assert [sum(group.trend) for group in groups] == [4, 2, 1]
    assert sum(groups[0].trend[:-2]) == 2


def test_pages_skip_and_repeat_nothing_when_times_are_equal_and_trips_keep_coming(project):
    start = time.time() - 100
    for _ in range(4):
        record(project, looping(), start=start, every=0)
    expected, seen, cursor = list(Trip.objects.order_by("-pk")), [], None
    filters = TripFilter(project, {})
    assert filters.is_valid()
    for _ in range(3):
        rows, cursor = filters.page(cursor, size=3)
        seen += rows
        record(project, looping())
    assert (seen, cursor) == (expected, None)


def exported(client, query=""):
    text = client.get(f"/p/acme/trips.csv?{query}").getvalue().decode("utf-8-sig")
    return list(csv.DictReader(io.StringIO(text, newline="")))


def test_the_export_has_every_filtered_trip_in_the_readers_zone(trips, signed_in, monkeypatch):
    monkeypatch.setattr(exports, "CSV_BATCH", 3)
    signed_in.cookies["zone"] = "Asia/Tokyo"
    rows = exported(signed_in, "agent=support")
    assert [(row["session_id"], row["action"]) for row in rows] == [
        ("new", "stop"),
        ("new", "steer"),
        ("old", "stop"),
        ("old", "steer"),
    ]
    assert rows[0]["time"].endswith("+09:00")


@pytest.mark.parametrize("name", ["=1+1", "+1", "-1", "@SUM(A1)", " =1+1", "＝1"])
def test_the_export_shows_formulas_as_text(project, signed_in, name):
    record(project, looping(name), agent=name, session_id=name)
    row = exported(signed_in)[0]
    assert [row[column][0] for column in ("agent", "session_id", "tool", "detail")] == ["'"] * 4


def test_the_export_keeps_quotes_commas_and_other_scripts(project, signed_in):
    record(project, looping(), session_id='注文, "7";=x')
    assert exported(signed_in)[0]["session_id"] == '注文, "7";=x'


def test_a_mark_is_kept_with_its_author_and_can_be_taken_back(project, operator, client_for):
    trip, client = record(project, looping()).trips.last(), client_for(operator)
    address = f"/p/acme/trips/{trip.pk}/mark"
    assert "Marked wrong by operator" in client.post(address, {"mark": "wrong"}, follow=True).text
    assert project.audit_events.first().detail == {"trip": trip.pk, "mark": "wrong"}
    assert client.post(address, {"mark": "perhaps"}).status_code == 400
    client.post(address, {"mark": ""})
    trip.refresh_from_db()
    assert (trip.mark, trip.marked_by) == ("", None)
