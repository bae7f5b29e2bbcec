"""Times the pages on a large project: `python -m benchmarks.pages [--steps N]`.

It uses the database that RUNGUARD_DATA_DIR or RUNGUARD_DATABASE_URL names, and fills it on its first run. Summaries,
trips, rollups and search documents are written directly, since ingesting ten million steps takes long and the lists
never read them. The one session of 10,000 steps goes through the engine and ingest.
"""

import argparse
import os
import random
import statistics
import time
from datetime import timedelta
from itertools import accumulate

import django

os.environ["DJANGO_SETTINGS_MODULE"] = "dashboard.site.settings"
django.setup()

from django.contrib.auth.models import User  # noqa: E402
from django.core.management import call_command  # noqa: E402
from django.db import connection, transaction  # noqa: E402
from django.test import Client  # noqa: E402
from django.test.utils import CaptureQueriesContext  # noqa: E402
from django.utils import timezone  # noqa: E402

from dashboard.accounts.models import Project  # noqa: E402
from dashboard.accounts.projects import create_project  # noqa: E402
from dashboard.database import execute_many, insert_each  # noqa: E402
from dashboard.history import rollups, search  # noqa: E402
from dashboard.history.models import Agent, Session, Trip  # noqa: E402
from dashboard.ingest.store import store  # noqa: E402
from runguard.config import Layers  # noqa: E402
from runguard.engine.steps import Step  # noqa: E402
from runguard.reasons import Reason  # noqa: E402
from runguard.recorder import Recorder, SessionState  # noqa: E402
from runguard.transport.wire import Slice  # noqa: E402

AGENTS, STEPS_PER_SESSION, BATCH, TRIPPING_SHARE = 200, 25, 10_000, 0.05
WORDS = [f"word{rank}" for rank in range(20_000)]
WORD_WEIGHTS = list(accumulate(1 / (rank + 1) for rank in range(len(WORDS))))
AGENT_WEIGHTS = WORD_WEIGHTS[:AGENTS]
PAGES = [
    "",
    "?range=7d",
    "?range=14d",
    "?range=30d",
    "?range=30d&agent=agent-0",
    "feed",
    "trips",
    "trips?reason=step_limit&action=stop&tool=tool_3",
    "trips?mark=wrong",
    "trips/groups",
    "trips/groups?range=24h",
    "sessions",
    "sessions?outcome=stopped&reason=step_limit",
    "sessions?outcome=shadow",
    "sessions?outcome=running",
    "sessions?sort=cost",
    "sessions?sort=waste&active=true&range=24h",
    "sessions?sort=waste&active=true&range=30d",
    "sessions?sort=cost&active=true&range=30d&agent=agent-0",
    "sessions?sort=cost&active=true&range=1h&until={long_ago}",
    "sessions?q=word0",
    "sessions?q=word0+word1+word2",
    "sessions?q=word0&sort=cost",
    "sessions?q=word150",
    "sessions?q=word0+word19000",
    "sessions?q=word19000",
    "sessions/{long}",
    "sessions/{long}?q=absent",
    "sessions/{long}/steps/9000",
    "trips.csv",
]


def fill(project: Project, sessions: int) -> None:
    chance, start = random.Random(0), timezone.now() - timedelta(days=30)
    agents = Agent.objects.bulk_create(Agent(project=project, name=f"agent-{number}") for number in range(AGENTS))
    for first in range(1, sessions + 1, BATCH):
        rows, trips, ledger = [], [], rollups.Ledger()
        for number in range(first, min(first + BATCH, sessions + 1)):
            (agent,) = chance.choices(agents, cum_weights=AGENT_WEIGHTS)
            at = start + timedelta(days=30 * number / sessions)
            row = Session(project=project, agent=agent, external_id=f"run-{number}", labels={"release": "4.2"})
            row.started_at, row.last_at, row.closed, row.steps = at, at, True, STEPS_PER_SESSION
            row.cost_usd = chance.lognormvariate(-2, 1)
            if chance.random() < TRIPPING_SHARE:
                row.reason, row.waste_usd = chance.choice(list(Reason)).value, row.cost_usd / 2
                row.trip_count, row.steers, row.stops = 2, 1, 1
                facts = {"reason": row.reason, "subject": f"tool_{chance.randrange(8)}", "detail": "Nothing new. " * 7}
                place = {"project": project, "agent": agent, "session_id": number, "time": at, "position": 9}
                trips += [Trip(action=action, **facts, **place) for action in ("steer", "stop")]
            changes = ledger.minute(row, at.timestamp())
            changes[rollups.STEPS] += row.steps
            changes[rollups.COST] += row.cost_usd
            changes[rollups.WASTE] += row.waste_usd
            ledger.count_session(row, +1)
            rows.append(row)
        texts = (" ".join(set(chance.choices(WORDS, cum_weights=WORD_WEIGHTS, k=60))) for _ in rows)
        with transaction.atomic():
            insert_each(rows)
            insert_each(trips)
            ledger.apply()
            execute_many(search.DIALECTS[connection.vendor].add, ((pk << 32, t) for pk, t in enumerate(texts, first)))


def add_long_session(project: Project) -> None:
    chance, entries, now = random.Random(1), [], time.time() - 10_000
    recorder = Recorder(SessionState(started=now), Layers(code={"mode": "shadow"}), entries.append, now)
    for number in range(5000):
        # The last calls loop, so that the page has a trip to explain and calls to diff.
        page = min(number, 4950)
        result = " ".join(random.Random(page).choices(WORDS, k=100))
        asked = {"query": f"refund policy {chance.choice(WORDS)}", "page": page}
        recorder.replay(Step(type="model", model="m", input_tokens=9000, cost_usd=0.01), now + 2 * number)
        recorder.replay(Step(type="tool", name="search", args=asked, result=result), now + 2 * number + 1)
    store(project, [Slice(agent="agent-0", session_id="long", entries=entries, closed=True)])
    search.index_pending()


def measure(client: Client, address: str, rounds: int) -> str:
    def get() -> None:
        response = client.get(address)
        assert response.status_code == 200, address
        response.getvalue()

    with CaptureQueriesContext(connection) as queries:
        get()
    count, wall, cpu = len(queries), [], []
    for _ in range(rounds):
        started = time.perf_counter(), time.process_time()
        get()
        wall.append((time.perf_counter() - started[0]) * 1000)
        cpu.append((time.process_time() - started[1]) * 1000)
    p95 = statistics.quantiles(wall, n=20, method="inclusive")[-1]
    return f"{count:7} {statistics.median(cpu):7.0f} {statistics.median(wall):7.0f} {p95:7.0f}  {address}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=10_000_000)
    parser.add_argument("--rounds", type=int, default=20)
    parser.add_argument("--only", default="", help="time the addresses that hold this text")
    options = parser.parse_args()
    if not {"RUNGUARD_DATA_DIR", "RUNGUARD_DATABASE_URL"} & os.environ.keys():
        parser.error("name a database of its own, with RUNGUARD_DATA_DIR or RUNGUARD_DATABASE_URL")
    call_command("migrate", verbosity=0)
    user, is_new = User.objects.get_or_create(username="benchmark")
    if is_new:
        fill(project := create_project("Large", user), options.steps // STEPS_PER_SESSION)
        add_long_session(project)
        with connection.cursor() as cursor:
            cursor.execute("VACUUM ANALYZE" if connection.vendor == "postgresql" else "ANALYZE")
    client = Client(headers={"Host": "localhost", "Accept-Encoding": "gzip"})
    client.force_login(user)
    client.cookies["zone"] = "Asia/Kolkata"  # its days begin within a UTC hour, which costs the most rollups
    places = {"long": Session.objects.get(external_id="long").pk, "long_ago": timezone.localdate() - timedelta(days=20)}
    print("queries  CPU ms  p50 ms  p95 ms")
    for page in filter(lambda page: options.only in page, PAGES):
        print(measure(client, f"/p/large/{page.format(**places)}", options.rounds), flush=True)


if __name__ == "__main__":
    main()
