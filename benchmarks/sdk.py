"""What the Python SDK costs an agent, beside two peers: `python -m benchmarks.sdk [REPLAY_FILE]... [--only PART]...`.

Figures are CPU time unless they say otherwise. RunGuard reports to a real server in another process, OpenTelemetry
exports to a stand-in there, and agentguard47 writes its default trace file. Nothing leaves the loopback interface.
"""

import argparse
import gc
import json
import logging
import multiprocessing
import os
import random
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from itertools import accumulate
from pathlib import Path
from pydoc_data.topics import topics
from typing import Any, NamedTuple

import agentguard
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor

import runguard
from runguard.pricing import price_list
from runguard.replay.files import Files
from runguard.replay.run import Run
from tests.sdk.stand_in import StandIn
from tests.support.server import Server, free_port

SESSION_CALLS = 20
ROUND_CALLS = 1000
ROUNDS = 7
WORDS = [word for word in " ".join(topics.values()).split() if word.strip(".,").isalpha()]
"""Python's own manual: English, with each word as frequent as it is there."""
IMPORTS = {
    "runguard": "import runguard",
    "OpenTelemetry": "import opentelemetry.sdk.trace.export, opentelemetry.exporter.otlp.proto.http.trace_exporter",
}

Calls = list[tuple[str, Any]]
"""Each call's argument and result."""


def prose(dice: random.Random, chars: int) -> str:
    return " ".join(dice.choices(WORDS, k=chars // 4))[:chars]


def records(dice: random.Random, chars: int) -> list[dict[str, Any]]:
    return [
        {
            "id": dice.randbytes(8).hex(),
            "created_at": f"2026-03-{dice.randint(10, 28)}T10:{dice.randint(10, 59)}:00Z",
            "price": dice.randint(100, 99_999) / 100,
            "title": prose(dice, 110),
        }
        for _ in range(chars // 200)
    ]


def calls_of(kind: str, chars: int, count: int = ROUND_CALLS) -> Calls:
    dice = random.Random(chars)
    results = (prose(dice, chars) if kind == "prose" else json.dumps(records(dice, chars)) for _ in range(count))
    return [(prose(dice, 200), result) for result in results]


class Tool:
    """Answers with what it was last given."""

    result: Any = None

    def search(self, query: str) -> Any:
        return self.result


class Contender(NamedTuple):
    search: Callable[[str], Any]
    session: Callable[[], AbstractContextManager[Any]] = nullcontext
    flush: Callable[[], object] = lambda: None


def guarded(tool: Tool) -> Contender:
    return Contender(runguard.tool(tool.search), runguard.session, lambda: runguard.flush(120))


def traced_by_agentguard(tool: Tool, folder: str) -> Contender:
    sink = agentguard.JsonlFileSink(f"{folder}/agentguard.jsonl")
    return Contender(agentguard.trace_tool(agentguard.Tracer(sink, watermark=False))(tool.search))


def traced_by_opentelemetry(tool: Tool, url: str) -> Contender:
    provider = TracerProvider()
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter(f"{url}/v1/traces")))
    tracer = provider.get_tracer("benchmark")

    def search(query: str) -> Any:
        with tracer.start_as_current_span("search") as span:
            span.set_attribute("input", query)
            result = tool.search(query)
            span.set_attribute("output", result)
            return result

    return Contender(search, flush=provider.force_flush)


def microseconds_per_call(contender: Contender, tool: Tool, calls: Calls) -> tuple[float, float]:
    """On the calling thread, and on all until it is delivered. Opening and closing sessions is included."""
    gc.collect()
    thread, process = time.thread_time(), time.process_time()
    for first in range(0, len(calls), SESSION_CALLS):
        with contender.session():
            for query, tool.result in calls[first : first + SESSION_CALLS]:
                contender.search(query)
    thread = time.thread_time() - thread
    assert contender.flush() is not False
    return thread * 1e6 / len(calls), (time.process_time() - process) * 1e6 / len(calls)


def side_by_side(folder: str) -> None:
    tool = Tool()
    with stand_in("forget") as url:
        contenders = guarded(tool), traced_by_agentguard(tool, folder), traced_by_opentelemetry(tool, url)
        print(f"{'µs a call':14}{'calling thread':>40}{'all threads':>42}")
        print(
            f"{'':14}{'RunGuard':>12}{'agentguard47':>14}{'ratio':>7}{'OTel':>7}{'RunGuard':>21}{'OTel':>14}{'ratio':>7}"
        )
        for kind, chars in ("prose", 1000), ("JSON", 1000), ("prose", 50_000), ("JSON", 50_000):
            calls = calls_of(kind, chars)
            rounds = [[microseconds_per_call(each, tool, calls) for each in contenders] for _ in range(ROUNDS)]
            (ours, our_all), (theirs, _), (span, span_all) = (
                map(statistics.median, zip(*each, strict=True)) for each in zip(*rounds, strict=True)
            )
            print(
                f"{f'{chars // 1000} KB {kind}':14}{ours:12.0f}{theirs:14.0f}{ours / theirs:7.2f}{span:7.0f}"
                f"{our_all:21.0f}{span_all:14.0f}{our_all / span_all:7.2f}"
            )


def milliseconds(call: Callable[..., Any], *arguments: Any, clock: Callable[[], float] = time.thread_time) -> float:
    began = clock()
    call(*arguments)
    return (clock() - began) * 1000


def spread(times: list[float]) -> str:
    cuts = statistics.quantiles(times, n=100)
    return f"p50 {cuts[49]:.3f} ms, p99 {cuts[98]:.3f} ms, worst {max(times):.2f} ms"


def on_recorded_runs(paths: list[str]) -> None:
    """In shadow mode, so that every call runs."""
    runs = [run for run in Files(paths, lambda read: None).runs() if isinstance(run, Run)]
    gc.collect()
    gc.freeze()  # or the collector's walks over the runs themselves would count
    times = []
    for run in runs:
        with runguard.session(mode="shadow") as session:
            for step in run.steps:
                if step.type != "tool":
                    session.report(step)
                    continue
                tool = runguard.tool(name=step.name)(lambda step=step, **arguments: step.result)
                arguments = step.args if isinstance(step.args, dict) else {"input": step.args}
                arguments = {f"{name}_": value for name, value in arguments.items()}
                times.append(milliseconds(lambda tool=tool, arguments=arguments: tool(**arguments)))
        runguard.flush(120)
    print(f"{len(times):,} tool calls of {len(runs):,} recorded runs: {spread(times)}")


def on_huge_results() -> None:
    dice, tool, chars = random.Random(0), Tool(), 10_000_000
    search, rows = guarded(tool).search, records(dice, chars)
    results = {
        "text": prose(dice, chars),
        "list": rows,
        "dict": {row["id"]: row for row in rows},
        "list in a dict": {"total": len(rows), "items": rows},
    }
    for name, tool.result in results.items():
        times = []
        for _ in range(5):
            with runguard.session():
                times += [milliseconds(search, query) for query in ("orders", "orders", "refunds")]
        print(f"10 MB result, {name}: median {statistics.median(times):.2f} ms, worst {max(times):.2f} ms")


def importing(folder: str) -> None:
    """From compiled files, as an installed package is: the first round writes them."""
    program = "import time; began = time.process_time(); {}; print(time.process_time() - began)"
    environment = os.environ | {"PYTHONPYCACHEPREFIX": folder, "PYTHONDONTWRITEBYTECODE": ""}
    commands = [[sys.executable, "-c", program.format(line)] for line in IMPORTS.values()]
    rounds = [[float(subprocess.check_output(each, env=environment)) for each in commands] for _ in range(ROUNDS + 1)]
    del rounds[0]
    ours, theirs = (statistics.median(each) * 1000 for each in zip(*rounds, strict=True))
    print(f"import: RunGuard {ours:.0f} ms, OpenTelemetry with its exporter {theirs:.0f} ms, ratio {ours / theirs:.2f}")


def serve(fault: Any, address: Any) -> None:
    with StandIn() as server:
        server.fault = fault
        address.put(server.url)
        threading.Event().wait()


@contextmanager
def stand_in(fault: Any) -> Iterator[str]:
    """In another process, so that its work is not counted."""
    address: Any = multiprocessing.Queue()
    process = multiprocessing.Process(target=serve, args=[fault, address], daemon=True)
    process.start()
    try:
        yield address.get()
    finally:
        process.kill()


def under_faults(server: Server) -> None:
    """The agent pauses between calls, as a real one does, so the background threads go through their retries."""
    tool, calls = Tool(), calls_of("prose", 1000, 3000)
    search, normal = guarded(tool).search, None
    with stand_in("hang") as hanging, stand_in("garbage") as garbage:
        down = f"http://127.0.0.1:{free_port()}"
        for name, url in ("normal", server.url), ("down", down), ("hanging", hanging), ("garbage", garbage):
            runguard.install("benchmark", url=url, api_key=server.key, mode="enforce", patch=False)
            cpu, wall = [], []
            for first in range(0, len(calls), SESSION_CALLS):
                with runguard.session():
                    for query, tool.result in calls[first : first + SESSION_CALLS]:
                        began = time.perf_counter()
                        cpu.append(milliseconds(search, query))
                        wall.append((time.perf_counter() - began) * 1000)
                        time.sleep(0.001)
            p99 = [statistics.quantiles(times, n=100)[98] for times in (cpu, wall)]
            normal = normal or p99
            leaving = milliseconds(runguard.uninstall, clock=time.perf_counter) / 1000
            print(
                f"server {name:8} p99 {p99[0]:.3f} ms of CPU ({p99[0] / normal[0]:.2f}x), "
                f"{p99[1]:.3f} ms by the clock ({p99[1] / normal[1]:.2f}x); leaves in {leaving:.1f} s"
            )


def memory(sessions: int) -> None:
    """Resident memory after each fifth of the sessions. Half of them have an id; all is sent to a stand-in."""
    tool, calls, sizes = Tool(), calls_of("prose", 1000), []
    search = guarded(tool).search
    with stand_in("forget") as url:
        runguard.install("benchmark", url=url, api_key="key", patch=False)
        for end in accumulate([sessions // 5] * 5):
            for number in range(end - sessions // 5, end):
                query, tool.result = calls[number % len(calls)]
                with runguard.session(number if number % 2 else None, shared=False):
                    search(query)
                if not number % 2000:
                    runguard.flush(120)
            pages = int(Path("/proc/self/statm").read_text().split()[1])
            sizes.append(f"{pages * os.sysconf('SC_PAGE_SIZE') / 2**20:.0f} MB at {end:,}")
        runguard.uninstall()
    print(f"memory over sessions: {', '.join(sizes)}")


def main() -> None:
    parts = ["peers", "runs", "huge", "import", "faults", "memory"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", help="recorded runs, as `runguard replay` takes them")
    parser.add_argument("--only", action="append", choices=parts)
    parser.add_argument("--sessions", type=int, default=200_000, help="for the memory part")
    options = parser.parse_args()
    logging.getLogger("runguard").setLevel(logging.ERROR)
    price_list.wait(None)
    with tempfile.TemporaryDirectory() as folder, Server(folder) as server:
        measures: list[Callable[[], object]] = [
            lambda: side_by_side(folder),
            lambda: options.files and on_recorded_runs(options.files),
            on_huge_results,
            lambda: importing(folder),
            lambda: under_faults(server),
            lambda: memory(options.sessions),
        ]
        for part, measure in zip(parts, measures, strict=True):
            if part in (options.only or parts):
                runguard.install("benchmark", url=server.url, api_key=server.key, patch=False)
                measure()
                runguard.uninstall()


if __name__ == "__main__":
    main()
