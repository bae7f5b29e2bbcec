import time

import pytest
from django.db import connection

from dashboard.accounts.models import AgentKey, Project
from dashboard.accounts.projects import create_project
from dashboard.control import config, orders
from dashboard.control.snapshots import snapshot
from dashboard.history import journal
from dashboard.history.deletion import delete_agent, delete_project, delete_session, delete_sessions, purge_projects
from dashboard.history.figures import spent_today, today
from dashboard.history.models import Rollup, Session, Trip
from dashboard.history.retention import enforce_retention
from dashboard.history.search import DIALECTS, index_pending
from dashboard.ingest.store import store
from tests.server.runs import healthy, looping, sliced
from tests.support.recount import assert_books_balance

DAY = 86_400


def in_the_index(word):
    """Asked directly: a search would hide what is left of a deleted session."""
    dialect = DIALECTS[connection.vendor]
    with connection.cursor() as cursor:
        cursor.execute(dialect.find, [dialect.word.format(word)])
        return bool(cursor.fetchall())


def test_a_session_leaves_no_trace(project, admin):
    [gone, _] = store(project, [sliced(looping(), "narwhal"), sliced(healthy(), "okapi")])
    orders.give(gone, "stop", admin)
    index_pending()
    assert in_the_index("narwhal")
    assert delete_sessions(Session.objects.filter(pk=gone.pk)) == 1
    assert in_the_index("okapi") and not in_the_index("narwhal") and not Trip.objects.exists()
    assert_books_balance()


def test_deleted_sessions_still_count_against_the_days_budget(project, time_machine):
    time_machine.move_to(today() + DAY / 2)
    first, second, kept = store(project, [sliced(looping(), name) for name in ("a", "b", "c")])
    spent = snapshot(kept.agent).spend
    assert spent.usd == pytest.approx(3 * kept.cost_usd) and spent.usd > 0
    delete_session(first)
    delete_session(second)
    assert snapshot(kept.agent).spend == spent_today([kept.agent])[kept.agent.pk] == spent
    assert_books_balance()

    time_machine.shift(DAY)
    assert snapshot(kept.agent).spend.usd == 0
    delete_session(kept)
    assert snapshot(kept.agent).spend.usd == 0


def test_an_agent_and_a_project_leave_no_trace(project, other_project, admin, agent_key):
    [tapir, _] = store(project, [sliced(looping(), "tapir", "a"), sliced(looping(), "quokka", "b")])
    store(other_project, [sliced(looping(), "wombat")])
    config.pause(tapir.agent, admin)
    index_pending()
    delete_agent(tapir.agent)
    assert [in_the_index(word) for word in ("tapir", "quokka")] == [False, True]
    delete_project(project)
    purge_projects()
    assert [in_the_index(word) for word in ("quokka", "wombat")] == [False, True]
    assert list(Project.with_deleted.all()) == [other_project]
    assert_books_balance()


def test_a_deleted_project_is_out_of_reach_before_it_is_purged(project, admin, agent_key, api, signed_in):
    [session] = store(project, [sliced(looping())])
    delete_project(project)
    assert list(Session.objects.all()) == [session], "the purge is left to a task"
    assert (Project.objects.count(), AgentKey.find(agent_key)) == (0, None)
    assert api.get("/api/sessions").status_code == 401
    assert signed_in.get(session.get_absolute_url()).status_code == 404

    successor = create_project("Acme", admin)
    purge_projects()
    assert (successor.slug, list(Project.with_deleted.all()), Session.objects.count()) == ("acme", [successor], 0)


def test_each_project_keeps_history_for_its_own_time(project, other_project, time_machine):
    Project.objects.filter(pk=other_project.pk).update(retention_days=90)
    for owner in (project, other_project):
        store(owner, [sliced(looping(), "old", at=time.time() - 20 * DAY), sliced(looping(), "new")])
    time_machine.move_to(time.time() + 15 * DAY)
    enforce_retention()
    assert [session.external_id for session in project.sessions.all()] == ["new"]
    assert other_project.sessions.count() == 2
    assert not Rollup.objects.filter(project=project, start__lt=time.time() - 31 * DAY).exists()
    assert not Rollup.objects.filter(width=60).exists()
    assert_books_balance()


def test_an_endless_session_loses_its_old_text_and_keeps_its_numbers(project):
    old = healthy(1, "axolotl")
    old.run("user", text="Find my axolotl, password=hunter2. " * 10)
    old.run("user", text="Hello?")
    [session] = store(project, [sliced(old, at=time.time() - 31 * DAY)])
    assert session.opening.startswith("Find my axolotl, password=[scrubbed]") and len(session.opening) <= 120
    [session] = store(project, [sliced(healthy(1, "pangolin"))])
    index_pending()
    enforce_retention()
    index_pending()
    assert [entry.text for entry in journal.entries(session) if entry.text] == ["pangolin"]
    assert in_the_index("pangolin") and not in_the_index("axolotl")
    assert Session.objects.get().opening == ""
    assert_books_balance()
