from functools import partial

from django.db import connection
from django.test.utils import CaptureQueriesContext

from dashboard.control import config, instances
from dashboard.control.snapshots import snapshot
from dashboard.pages.queries.paging import page_at
from dashboard.tuning.status import Rollout, Steering, rollout, statuses, steering
from runguard.transport.wire import Instance
from tests.support.stored import healthy, looping, store_run


def report(agent, writer, present=True, **said):
    instances.record([(agent, Instance(agent=agent.name, writer=writer, **said), present)])


def test_no_budget_means_none_in_any_layer(project):
    bare = store_run(project, healthy(), agent="bare").agent
    coded = store_run(project, healthy(), agent="coded", budget_usd=2).agent
    called = store_run(project, healthy(), agent="called", session={"budget_usd": 2}).agent
    daily = store_run(project, healthy(3, usd=1), agent="daily").agent
    config.save(project, daily, {"daily_budget_usd": 4}, author="test")

    found = statuses(project, [bare, coded, called, daily])

    assert [status.unbudgeted for status in found] == [True, False, False, False]
    assert [status.daily_share for status in found] == [None, None, None, 0.75]


def test_the_rollout_counts_connected_instances_on_the_latest_version_of_either_layer(project, agent, scope, signed_in):
    config.save(project, agent, {"max_turns": 5}, author="test")
    config.save(project, None, {"max_depth": 2}, author="test")
    report(agent, "current", applied=2, ignored=["max_depth"])
    report(agent, "behind", applied=1)
    report(agent, "new")
    report(agent, "gone", present=False, applied=2)

    assert rollout(scope()) == Rollout(version=2, connected=3, applied=1, outdated=1)
    page = signed_in.get(scope().url("instances")).text
    assert all(words in page for words in ("Applied on 1 of 3", "Still on version 1", "Ignores max_depth"))


def test_steering_alone_counts_finished_sessions_that_were_really_steered(project, agent):
    store_run(project, looping(4) + healthy())
    store_run(project, looping())
    store_run(project, looping(4), mode="shadow")
    running = store_run(project, looping(4))
    agent.sessions.filter(pk=running.pk).update(closed=False)

    assert steering(agent) == Steering(steered=2, ended=1)


def test_pausing_and_resuming(agent, scope, signed_in):
    paused = signed_in.post(scope().url("pause"), {"note": "Burning money"}, follow=True)
    assert snapshot(agent).paused
    assert "Paused by admin" in paused.text
    assert "Burning money" in paused.text

    signed_in.post(scope().url("resume"))
    assert not snapshot(agent).paused


def test_200_agents_take_as_many_queries_as_one(project, agent, scope, signed_in, api):
    def queries():
        pages = [f"/p/{project.slug}/agents", f"/p/{project.slug}/defaults/instances", agent.get_absolute_url()]
        lists = [f"/api/{name}?limit=500" for name in ("agents", "trips", "sessions", "defaults/instances")]
        counts = []
        for client, url in [(signed_in, page) for page in pages] + [(api, address) for address in lists]:
            client.get(url)
            with CaptureQueriesContext(connection) as captured:
                assert client.get(url).status_code == 200
            counts.append(len(captured))
        return counts

    def add(name):
        added = store_run(project, looping(4), agent=name).agent
        report(added, "writer")

    add("support")
    few = queries()
    for number in range(199):
        add(f"agent-{number}")
    assert queries() == few
    assert len(api.get("/api/agents?limit=500").json()["results"]) == 200


def test_the_list_is_filtered_and_paged(project, signed_in, monkeypatch):
    monkeypatch.setattr("dashboard.tuning.views.agents.page_at", partial(page_at, size=2))
    for name in ("Bot b", "bot a", "bot c", "other"):
        store_run(project, healthy(1), agent=name)

    first = signed_in.get(f"/p/{project.slug}/agents", {"name": "bot"}).context
    second = signed_in.get(f"/p/{project.slug}/agents", {"name": "bot", "cursor": first["next"]}).context

    assert [status.agent.name for status in first["statuses"] + second["statuses"]] == ["bot a", "Bot b", "bot c"]
    assert second["next"] is None
