"""Long backtests. Each task does one slice and queues the next, so that alerts never wait behind a backtest."""

from contextlib import suppress
from datetime import timedelta

import msgspec
from celery import shared_task
from django.db.models import F, QuerySet
from django.utils import timezone
from kombu.exceptions import OperationalError

from dashboard.database import writing
from dashboard.periodic import periodic
from dashboard.tuning.backtests.results import Progress
from dashboard.tuning.backtests.running import Backtest
from dashboard.tuning.models import BacktestJob
from dashboard.tuning.scope import Scope

STALLED_AFTER = timedelta(seconds=20)
KEPT_FOR = timedelta(days=1)


def carry_on(backtest: Backtest, progress: Progress) -> BacktestJob:
    """Finish in the background. Asking again for one that is under way joins it."""
    wanted = {"project": backtest.scope.project, "agent": backtest.scope.agent, "values": backtest.values}
    with writing():
        if job := _unfinished().filter(**wanted).first():
            return job
        job = BacktestJob.objects.create(**wanted, state=msgspec.msgpack.encode(progress))
    _queue(job.pk, job.slices)
    return job


@shared_task
def run_backtest_slice(pk: int, slices: int) -> None:
    # A slice that was queued twice counts once, and only the run that counted goes on.
    due = BacktestJob.objects.filter(pk=pk, slices=slices, done=False)
    job = due.select_related("project", "agent").first()
    if job is None:
        return
    progress = Backtest(Scope(job.project, job.agent), job.values).advance(job.progress)
    state = msgspec.msgpack.encode(progress)
    with writing():
        counted = due.update(state=state, slices=slices + 1, done=progress.done, restarts=0, touched_at=timezone.now())
    if counted and not progress.done:
        _queue(pk, slices + 1)


@periodic(10)
def resume_backtests() -> None:
    now = timezone.now()
    stalled = dict(_unfinished().filter(touched_at__lt=now - STALLED_AFTER).values_list("pk", "slices"))
    expired = BacktestJob.objects.filter(touched_at__lt=now - KEPT_FOR)
    if stalled or expired.exists():
        with writing():
            BacktestJob.objects.filter(pk__in=stalled).update(restarts=F("restarts") + 1, touched_at=now)
            expired.delete()
    for pk, slices in stalled.items():
        _queue(pk, slices)


def _unfinished() -> QuerySet[BacktestJob]:
    return BacktestJob.objects.filter(done=False, restarts__lte=BacktestJob.MOST_RESTARTS)


def _queue(pk: int, slices: int) -> None:
    with suppress(OperationalError):  # the broker is away; `resume_backtests` queues it when it is back
        run_backtest_slice.delay(pk, slices)
