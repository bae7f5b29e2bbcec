import html
import random
import re
import time
from collections import Counter
from datetime import UTC, datetime

import pytest
import time_machine

from dashboard.history import journal
from dashboard.ingest.store import store
from runguard.engine.events import Reading
from runguard.transport.wire import Slice
from tests.pages.runs import charts_in, healthy, journal_of, looping, record

# Clocks went back in Berlin on 25 October, and forward by half an hour on Lord Howe Island on the 4th.
NOW = datetime(2026, 10, 25, 14, 7, 30, tzinfo=UTC)
AGENTS = [f"agent-{number}" for number in range(8)]


@pytest.fixture
def month(project, other_project):
    """Each session's second half arrives after every first half, and the sessions in no order."""
    with time_machine.travel(NOW, tick=False):
        chance, first, late = random.Random(4), [], []
        for number in range(90):
            age = chance.uniform(4000, chance.choice([1, 3, 28]) * 86_400)
            steps = chance.choice([healthy(), looping(), looping("fetch", 5)])
            entries = journal_of(steps, time.time() - age, 200, mode=chance.choice(["enforce", "enforce", "shadow"]))
            whose = {"agent": chance.choice(AGENTS), "session_id": f"run-{number}"}
            first.append(Slice(**whose, entries=entries[:4]))
            late.append(Slice(**whose, entries=entries[4:], closed=True))
        store(project, first)
        store(project, late)
        record(other_project, looping(), agent=AGENTS[0])
        yield project


def facts_of(project):
    """From the stored steps alone: (time, agent, what, amount)."""
    facts = []
    for session in project.sessions.select_related("agent"):
        entries, asking_usd = journal.entries(session), 0
        found = [(entries[0].time, "sessions", 1)]
        for shadow in {entry.verdict.shadow for entry in entries if entry.verdict and entry.verdict.action == "stop"}:
            found.append((entries[0].time, "shadow_stopped_sessions" if shadow else "stopped_sessions", 1))
        for entry in entries:
            if isinstance(step := entry.event, Reading):
                found += [(entry.time, "steps", 1), (entry.time, "cost_usd", step.cost_usd)]
                asking_usd = step.cost_usd if step.type == "model" else asking_usd
                if step.fruitless:
                    found.append((entry.time, "waste_usd", asking_usd))
                    asking_usd = 0
            if verdict := entry.verdict:
                found.append((entry.time, "shadow_trips" if verdict.shadow else "trips", 1))
                found.append((entry.time, "stops", verdict.action == "stop" and not verdict.shadow))
                found.append((entry.time, (verdict.reason, verdict.shadow), 1))
        facts += [(at, session.agent.name, what, amount) for at, what, amount in found]
    return facts


def recount(facts, period, agent=None):
    counted = Counter()
    for at, name, what, amount in facts:
        if period.start.timestamp() <= at < period.end.timestamp() and agent in (None, name):
            counted[what] += amount
    return counted


@pytest.mark.parametrize("zone", ["Europe/Berlin", "Australia/Lord_Howe", "Asia/Kathmandu"])
def test_every_figure_equals_a_recount_of_the_steps(month, admin, client_for, zone):
    client, facts = client_for(admin), facts_of(month)
    client.cookies["zone"] = zone
    for query in ("range=6h", "", "range=7d", "range=30d", "since=2026-10-20T01:07&until=2026-10-25T02:41Z"):
        response = client.get(f"/p/acme/?{query}")
        found = response.context["overview"]
        for headline, period in ((found.headline, found.period), (found.previous, found.period.previous)):
            if query == "range=30d" and headline is None:
                continue
            counted = recount(facts, period)
            expected = {name: counted[name] for name in vars(headline)}
            for rate, stopped in (("trip_rate", "stopped_sessions"), ("shadow_trip_rate", "shadow_stopped_sessions")):
                expected[rate] = counted[stopped] / counted["sessions"] if counted["sessions"] else None
            assert vars(headline) == pytest.approx(expected), query
        assert found.headline.sessions and found.headline.trips
        assert f'id="spend">${recount(facts, found.period)["cost_usd"]:,.2f}<' in response.text

        bars = [recount(facts, bar) for bar in found.period.bars]
        reasons = {what for bar in bars for what in bar if isinstance(what, tuple)}
        assert found.trips_over_time == {reason: [bar[reason] for bar in bars] for reason in reasons}
        stacked = [sum(bar) for bar in zip(*found.spend_over_time.values(), strict=True)]
        assert stacked == pytest.approx([bar["cost_usd"] for bar in bars])
        for agent in filter(None, found.spend_over_time):
            own = [recount(facts, bar, agent)["cost_usd"] for bar in found.period.bars]
            assert found.spend_over_time[agent] == pytest.approx(own)

        wasted = sorted((recount(facts, found.period, agent)["waste_usd"] for agent in AGENTS), reverse=True)
        assert [row.figures.waste_usd for row in found.ranking] == pytest.approx(wasted[: len(found.ranking)])
        for row in found.ranking:
            own = recount(facts, found.period, row.agent.name)
            assert (row.trips, row.shadow_trips) == (own["trips"], own["shadow_trips"])


def test_each_figure_and_bar_links_to_as_many_rows_as_it_counts(month, admin, client_for):
    client = client_for(admin)
    client.cookies["zone"] = "Europe/Berlin"
    response = client.get("/p/acme/")
    now = response.context["overview"].headline

    def behind(link):
        return client.get(html.unescape(link)).context["filters"]

    links = dict(pair[::-1] for pair in re.findall(r'class="stat-label" href="([^"]+)"[^>]*>([^<]+)', response.text))
    assert behind(links["Sessions"]).sessions().count() == now.sessions
    assert behind(links["Trips"]).trips().count() == now.trips
    assert behind(links["Trip rate"]).sessions().count() == now.stopped_sessions
    assert sum(session.cost_usd for session in behind(links["Spend"]).sessions()) >= now.cost_usd
    traces = charts_in(response)[0]["data"]
    assert {"pattern" in trace["marker"] for trace in traces} == {True, False}
    for trace in traces:
        for (link,), count in zip(trace["customdata"][:4], trace["y"], strict=False):
            assert [trip.shadow for trip in behind(link).trips()] == ["pattern" in trace["marker"]] * count


def test_agents_are_ranked_by_waste_with_their_leading_reason_and_tool(project, signed_in):
    record(project, healthy(), agent="calm")
    for name in ("fetch", "fetch", "search"):
        record(project, looping(name), agent="burning")
    ranking = signed_in.get("/p/acme/").context["overview"].ranking
    assert [(row.agent.name, row.reason, row.tool) for row in ranking] == [
        ("burning", "tool_spiral", "fetch"),
        ("calm", "", ""),
    ]
    assert signed_in.get("/p/acme/?agent=calm").context["overview"].headline.sessions == 1
    assert signed_in.get("/p/acme/?agent=unknown").context["overview"].headline.sessions == 0


def test_a_figure_is_compared_with_the_period_before_unless_that_is_past_the_retention(project, signed_in):
    for hours_ago in (1, 2, 3, 30, 31):
        record(project, healthy(), start=time.time() - hours_ago * 3600)
    assert "+50%</b> from 2" in signed_in.get("/p/acme/").text
    assert "No earlier period" in signed_in.get("/p/acme/?range=30d").text


def test_a_project_with_no_agent_teaches_with_this_servers_address(project, signed_in):
    for page in ("", "trips", "sessions"):
        text = signed_in.get(f"/p/acme/{page}").text
        assert "url=&quot;http://testserver&quot;" in text
        assert "Waiting for the first step" in text
    record(project, healthy())
    assert "The first step has arrived" in signed_in.get("/p/acme/first-step").text
