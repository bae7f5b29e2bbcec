from argparse import ArgumentParser
from typing import Any

from dashboard.site.management.celery_command import CeleryCommand


class Command(CeleryCommand):
    help = "Run a Celery worker, for a deployment with Redis. Start one for each core that you want to use."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--threads", type=int, default=8, help="tasks at a time (default: %(default)s)")

    def handle(self, *args: Any, threads: int, **options: Any) -> None:
        quiet = ("--without-mingle", "--without-gossip", "--without-heartbeat")
        self.run_celery("worker", "--pool=threads", f"--concurrency={threads}", *quiet)
