"""The Celery app. Each Django app declares its tasks in its `tasks.py`, periodic ones with `dashboard.periodic`."""

from celery import Celery

from dashboard.periodic import SCHEDULE

app = Celery("runguard")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.add_defaults(lambda: {"beat_schedule": SCHEDULE})
app.autodiscover_tasks()
app.set_default()
