from typing import Any

from dashboard.site.management.celery_command import CeleryCommand


class Command(CeleryCommand):
    help = "Run Celery's scheduler, for a deployment with Redis. Start exactly one."

    def handle(self, *args: Any, **options: Any) -> None:
        self.run_celery("beat")
