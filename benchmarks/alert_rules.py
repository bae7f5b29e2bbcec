"""What evaluating rules costs: `python -m benchmarks.alert_rules [--rules 500] [--trips 10000]`.

The rules are of every metric and four windows; nine in ten name one of 500 agents. The storm's trips are spread over
those agents. It uses a database of its own: SQLite, or a test database beside RUNGUARD_DATABASE_URL.
"""

import argparse
import os
import statistics
import time
from collections.abc import Callable

import django

os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
django.setup()

from django.contrib.auth.models import User  # noqa: E402
from django.db import connection  # noqa: E402
from django.test.utils import CaptureQueriesContext, setup_databases, teardown_databases  # noqa: E402
from django.urls import reverse  # noqa: E402

from alerts.evaluation import evaluate  # noqa: E402
from alerts.models import Channel, Delivery, Incident, Rule  # noqa: E402
from alerts.preview import preview  # noqa: E402
from dashboard.accounts.projects import create_project  # noqa: E402
from dashboard.ingest.signals import trips_stored  # noqa: E402
from dashboard.ingest.store import store  # noqa: E402
from tests.support.stops import healthy, tripped  # noqa: E402

AGENTS = 500
WINDOWS = (600, 900, 3600, 86_400)


def timed(what: str, work: Callable[[], object], times: int = 1) -> None:
    cpu, wall = [], []
    for _ in range(times):
        with CaptureQueriesContext(connection) as queries:
            began = time.process_time(), time.perf_counter()
            work()
            cpu.append(time.process_time() - began[0])
            wall.append(time.perf_counter() - began[1])
    figures = f"{statistics.median(cpu) * 1000:,.0f} ms of CPU, {min(wall) * 1000:,.0f} ms on the clock"
    print(f"  {what}: {figures}, {len(queries)} queries")


def measure(name: str, rules: list[Rule], trips: int) -> None:
    project = create_project(name, User.objects.create_user(name))
    project.alert_rules.all().delete()
    store(project, [healthy(f"agent-{number % AGENTS}") for number in range(4 * AGENTS)])
    channel = Channel.objects.create(project=project, name="Slack", kind="slack")
    for rule in rules:
        rule.project = project
        rule.save()
    channel.rules.set(rules)
    print(name)
    timed("all is quiet", lambda: evaluate(project), 5)
    for start in range(0, trips, 500):
        store(project, [tripped(f"agent-{number % AGENTS}") for number in range(start, min(start + 500, trips))])
    timed(f"{trips:,} trips have arrived", lambda: evaluate(project))
    timed("they are still in the window", lambda: evaluate(project), 5)
    timed("a preview of the first rule", lambda: preview(rules[0]), 3)
    incidents, messages = Incident.objects.filter(project=project), Delivery.objects.filter(channel=channel)
    print(f"  {incidents.filter(is_storm=False).count()} incidents, {messages.count()} messages queued")


def mixed(count: int) -> list[Rule]:
    metrics = ["trips"] * 7 + [metric for metric in Rule.Metric.values if metric != "trips"]
    return [
        Rule(
            name=f"Rule {number}",
            metric=metrics[number % len(metrics)],
            threshold=5,
            window_s=WINDOWS[number % len(WINDOWS)],
            agent=f"agent-{number % AGENTS}" if number % 10 else "",
        )
        for number in range(count)
    ]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rules", type=int, default=500)
    parser.add_argument("--trips", type=int, default=10_000)
    options = parser.parse_args()
    trips_stored.receivers.clear()  # so that evaluation happens only where it is timed
    reverse("pages:home")  # loads the URL table, as a server has
    databases = setup_databases(verbosity=0, interactive=False, serialized_aliases=[])
    try:
        measure("One rule", [Rule(name="Any stop")], options.trips)
        measure("One rule by agent", [Rule(name="Any stop", group_by_agent=True)], options.trips)
        measure(f"{options.rules} rules", mixed(options.rules), options.trips)
    finally:
        teardown_databases(databases, verbosity=0)
