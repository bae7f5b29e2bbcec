"""The background work of alerts."""

import logging
from datetime import UTC, datetime

from celery import shared_task

from alerts import health
from alerts.delivery.lanes import send_due
from alerts.evaluation import evaluate
from alerts.exports import cloud_monitoring, heartbeat
from alerts.housekeeping import give_up_on_old_messages, prune
from alerts.models import Watch
from dashboard.accounts.models import Project
from dashboard.periodic import periodic

logger = logging.getLogger(__name__)


@shared_task
def evaluate_project(project_id: int, asked_at: float) -> None:
    served = Watch.objects.filter(pk=project_id, evaluated_at__gt=datetime.fromtimestamp(asked_at, UTC)).exists()
    if not served and (project := Project.objects.filter(pk=project_id).first()):
        evaluate(project)
    send_due()


@periodic(5, alone=True)
def evaluate_all() -> None:
    for project in Project.objects.all():
        try:
            evaluate(project)
        except Exception:
            logger.exception("The alert rules of project %s could not be evaluated.", project.slug)
        send_due()
    health.beat(health.EVALUATOR)


@periodic(2, alone=True)
def sweep_outbox() -> None:
    send_due()
    health.beat(health.SENDER)


@periodic(60)
def send_heartbeat() -> None:
    heartbeat.send()


@periodic(60)
def export_to_cloud_monitoring() -> None:
    cloud_monitoring.export()


@periodic(600, alone=True)
def tidy_up() -> None:
    give_up_on_old_messages()
    prune()
