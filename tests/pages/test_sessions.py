import time

import pytest

from dashboard.pages.queries import sessions as queries
from runguard.engine.steps import Step
from tests.pages.runs import healthy, looping, model, record


@pytest.fixture
def sessions(project, other_project):
    now = time.time()
    record(
        project, healthy("配送は月曜日の予定です"), session_id="ticket-7", labels={"tenant": "kyoto"}, start=now - 9000
    )
    record(project, looping(), session_id="stopped", start=now - 3700, every=20)
    record(project, looping("fetch"), session_id="shadow", agent="research", mode="shadow", start=now - 900)
    record(project, [model(9.0)], session_id="abandoned", closed=False, start=now - 600)
    record(project, [model(0.5)], session_id="running", closed=False)
    record(other_project, healthy("配送は月曜日の予定です"), session_id="ticket-7")


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ("", "running abandoned shadow stopped ticket-7"),
        ("sort=cost", "abandoned shadow stopped running ticket-7"),
        ("sort=waste&reason=tool_spiral", "shadow stopped"),
        ("outcome=running", "running"),
        ("outcome=stopped", "stopped"),
        ("outcome=shadow", "shadow"),
        ("outcome=clean", "running abandoned ticket-7"),
        ("range=1h&agent=support", "running abandoned"),
        ("range=1h&agent=support&active=true", "running abandoned stopped"),
        ("q=ticket-7", "ticket-7"),
        ("q=tenant=kyoto", "ticket-7"),
        ("q=fetch", "shadow"),
        ("q=refund+policy", "shadow stopped"),
        ("q=refund&agent=support", "stopped"),
        ("q=月曜日", "ticket-7"),
        ("q=火曜日", ""),
    ],
)
def test_filters_and_search(sessions, signed_in, query, found):
    rows = signed_in.get(f"/p/acme/sessions?{query}").context["rows"]
    assert [session.external_id for session, _ in rows] == found.split()


def test_a_session_is_listed_with_what_was_asked(project, signed_in, api):
    record(project, [Step(type="user", text="Where is <my> kettle?")])
    assert "Where is &lt;my&gt; kettle?" in signed_in.get("/p/acme/sessions").text
    assert api.get("/api/sessions").json()["results"][0]["opening"] == "Where is <my> kettle?"


def test_a_match_is_shown_in_the_list_and_leads_to_its_step(project, signed_in):
    session = record(project, [*[model()] * 150, *healthy("The parcel is in <b>Zürich</b> now.")])
    excerpt = "in &lt;b&gt;<mark>Zürich</mark>&lt;/b&gt; now."
    assert excerpt in signed_in.get("/p/acme/sessions?q=zürich").text
    assert excerpt in signed_in.get("/p/acme/sessions", {"q": "(Zürich?)"}).text
    opened = signed_in.get(f"{session.get_absolute_url()}?q=zürich")
    assert excerpt in opened.text
    assert list(opened.context["page"].matches) == [152]
    assert "were not searched" not in opened.text
    assert "Later steps were not searched" in signed_in.get(f"{session.get_absolute_url()}?q=small").text


@pytest.mark.parametrize("first", [1, 4])
@pytest.mark.parametrize("sort", ["newest", "cost"])
def test_a_search_pages_through_every_match_however_they_are_spread(project, other_project, monkeypatch, sort, first):
    monkeypatch.setattr(queries, "SEARCHED_FIRST", first)
    expected = []
    for number, holds in enumerate("yynnnnnnyyynyyyyy"):
        text = "a needle" if holds == "y" else "hay"
        session = record(project, [model(number, text=text)], start=time.time() - 100 + number)
        record(other_project, [model(text="a needle")])
        expected += [session] * (holds == "y")
    filters = queries.SessionFilter(project, {"q": "needle", "sort": sort})
    assert filters.is_valid()
    found, cursor = filters.page(size=2)
    while cursor:
        rows, cursor = filters.page(cursor, size=2)
        found += rows
    assert found == expected[::-1]
