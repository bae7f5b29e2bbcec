from datetime import timedelta

import msgspec
import pytest
from django.utils import timezone
from kombu.exceptions import OperationalError

from dashboard.history.models import Session
from dashboard.tuning import tasks
from dashboard.tuning.backtests import running
from dashboard.tuning.backtests.running import Backtest
from dashboard.tuning.models import BacktestJob
from tests.support.stored import healthy, looping, store_run

EDIT = {"max_tool_calls": 4}


@pytest.fixture
def whole(project, scope, monkeypatch):
    """The result in one go. After this, a slice is about two sessions."""
    for calls in range(1, 8):
        store_run(project, healthy(calls))
        store_run(project, looping())
    Session.objects.update(started_at=timezone.now())  # ties must neither repeat nor skip a session
    result = Backtest(scope(), EDIT).start().result
    monkeypatch.setattr(running, "QUICK_STEPS", 25)
    return msgspec.json.decode(msgspec.json.encode(result))


@pytest.fixture
def broker_down(monkeypatch):
    def refuse(*_):
        raise OperationalError

    with monkeypatch.context() as patch:
        patch.setattr(tasks.run_backtest_slice, "delay", refuse)
        yield patch


def start(api):
    response = api.post("/api/agents/support/backtest", EDIT, content_type="application/json")
    assert response.status_code == 202
    return response["Location"]


def stall():
    BacktestJob.objects.update(touched_at=timezone.now() - timedelta(minutes=1))
    tasks.resume_backtests()


def test_slices_add_up_to_the_whole(api, whole):
    assert api.get(start(api)).json() == whole
    assert BacktestJob.objects.get().slices > 3


def test_a_job_whose_queue_was_lost_goes_on_from_where_it_was(api, whole, broker_down):
    location = start(api)
    job = BacktestJob.objects.get()
    judged = api.get(location).json()["judged"]
    tasks.run_backtest_slice(job.pk, 0)
    tasks.run_backtest_slice(job.pk, 0)  # delivered twice
    pending = api.get(location)
    assert pending.status_code == 202
    assert judged < pending.json()["judged"] < pending.json()["total"] == 14
    assert start(api) == location

    broker_down.undo()
    stall()

    assert api.get(location).json() == whole


def test_a_job_that_gets_nowhere_ends_and_says_so(api, whole, broker_down):
    location = start(api)
    for _ in range(BacktestJob.MOST_RESTARTS + 1):
        stall()
    assert api.get(location).status_code == 409
    assert start(api) != location


def test_old_results_are_deleted(api, whole):
    location = start(api)
    BacktestJob.objects.update(touched_at=timezone.now() - timedelta(days=2))
    tasks.resume_backtests()
    assert api.get(location).status_code == 404


def test_the_editor_judges_the_latest_at_once_and_all_when_asked(signed_in, scope, whole, broker_down):
    form = {"based_on": 0, "max_tool_calls": "4"}
    assert " of 14 sessions" in signed_in.post(scope().url("review"), form).text
    assert not BacktestJob.objects.exists()

    started = signed_in.post(scope().url("review"), form | {"backtest": ""}).text
    polled = scope().url("backtest", BacktestJob.objects.get().pk)
    assert "<progress" in started
    assert polled in started
    broker_down.undo()
    stall()

    finished = signed_in.get(polled).text
    assert f"7 → {whole['stopped_after']}" in finished
    assert polled not in finished
