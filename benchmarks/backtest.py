"""A backtest over the API, by the clock, from the request to the whole result."""

import statistics
import time
from collections.abc import Iterator
from urllib.parse import urlsplit

from benchmarks.figures import Figure, Options, at_most
from benchmarks.harness.runs import Steps, recorded, seeded
from benchmarks.harness.servers import embedded, seconds_to_take
from benchmarks.harness.traffic import batches
from tests.support.server import Server

EDITS = {"A lower `stall_limit`": {"stall_limit": 5}, "A cap of 15 tool calls": {"max_tool_calls": 15}}
"""The second changes how most runs end."""
ROUNDS = 3


def measure(options: Options) -> Iterator[Figure]:
    steps = options.size(100_000, 2000)
    inputs = {"seeded": seeded(steps)}
    if options.runs:
        inputs["recorded"] = _topped_up(recorded(options.runs, steps), steps)
    for name, runs in inputs.items():
        with embedded() as server:
            seconds_to_take([server], batches(runs, agents=1), runs)
            for title, edit in EDITS.items():
                seconds = statistics.median(_seconds(server, edit, len(runs)) for _ in range(ROUNDS))
                what = f"{sum(map(len, runs)):,} steps of {len(runs):,} {name} runs"
                yield Figure(what, seconds, "s", at_most(2), on=title)


def _topped_up(runs: list[Steps], steps: int) -> list[Steps]:
    """With the first again, where the files hold too few."""
    found: list[Steps] = []
    while steps > 0:
        found.append(runs[len(found) % len(runs)])
        steps -= len(found[-1])
    return found


def _seconds(server: Server, edit: dict[str, int], sessions: int) -> float:
    began = time.perf_counter()
    answer = server.request("POST", "/api/agents/agent-0/backtest", json=edit)
    while answer.status == 202:
        time.sleep(0.1)
        answer = server.request("GET", urlsplit(answer.headers["Location"]).path)
    assert answer.status == 200 and answer.json()["sessions"] == sessions, answer.data
    return time.perf_counter() - began
