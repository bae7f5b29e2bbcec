from typing import NoReturn

from django.conf import settings
from django.core.management import BaseCommand, CommandError

from dashboard.site.celery import app


class CeleryCommand(BaseCommand):
    """Runs a part of Celery as a process of its own."""

    requires_system_checks = []

    def run_celery(self, *arguments: str) -> NoReturn:
        if settings.EMBEDDED:
            raise CommandError("This needs RUNGUARD_REDIS_URL. Without it, `runguard serve` does this work itself.")
        raise SystemExit(app.start([*arguments, "--loglevel=WARNING"]))
