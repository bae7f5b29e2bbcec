"""The server's CPU time for remote checks and for OTLP spans. Run it as `python -m benchmarks.remote`, on Linux."""

import os
import random
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from tests.support.server import Server

CALLS, CALLS_PER_SESSION = 1000, 20
TRACES, ROUNDS_PER_TRACE, TRACES_PER_REQUEST = 1000, 10, 24

dice = random.Random(0)
WORDS = ["".join(dice.choices("etaoinshrdlucmfw", k=dice.randint(3, 9))) for _ in range(5000)]


def prose(chars: int) -> str:
    return " ".join(dice.choices(WORDS, k=chars // 7))


@contextmanager
def cpu_of(server: Server, spent: dict[str, float], name: str) -> Iterator[None]:
    def seconds() -> float:
        fields = Path(f"/proc/{server.process.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    before = seconds()
    yield
    spent[name] = spent.get(name, 0) + seconds() - before


def checks(server: Server) -> None:
    """Sessions take turns, so that each phase holds one kind of request."""
    spent: dict[str, float] = {}
    for _ in range(CALLS_PER_SESSION):
        for path, field, chars in ("/v1/check", "tool_args", 60), ("/v1/record", "result", 1000):
            with cpu_of(server, spent, path):
                for session in range(CALLS // CALLS_PER_SESSION):
                    body = {"app_id": "checked", "session_id": session, "tool_name": "search", field: prose(chars)}
                    assert server.request("POST", path, json=body).status == 200
    for path, seconds in spent.items():
        print(f"{path}: {seconds / CALLS * 1000:.2f} ms of CPU a request")


def export_request(traces: int) -> bytes:
    request = ExportTraceServiceRequest()
    spans = request.resource_spans.add().scope_spans.add().spans
    for _ in range(traces):
        trace, root, began = dice.randbytes(16), dice.randbytes(8), time.time_ns() - 60 * 10**9

        def add(id: bytes, parent: bytes, start: int, end: int, trace: bytes = trace, **attributes: str | int) -> None:
            span = spans.add(trace_id=trace, span_id=id, parent_span_id=parent)
            span.start_time_unix_nano, span.end_time_unix_nano = start, end
            for name, value in attributes.items():
                kind = "int_value" if isinstance(value, int) else "string_value"
                span.attributes.add(key=f"gen_ai.{name}", value={kind: value})

        for at in range(began, began + ROUNDS_PER_TRACE * 10**9, 10**9):
            usage = {"request.model": "gpt-4o", "usage.input_tokens": 900, "usage.output_tokens": 40}
            add(dice.randbytes(8), root, at, at + 10**8, **{"operation.name": "chat"} | usage)
            call = {"tool.name": "search", "tool.call.arguments": prose(60), "tool.call.result": prose(1000)}
            add(dice.randbytes(8), root, at + 10**8, at + 2 * 10**8, **{"operation.name": "execute_tool"} | call)
        add(root, b"", began, at + 10**9, **{"operation.name": "invoke_agent", "agent.name": "traced"})
    return request.SerializeToString()


def traces(server: Server) -> None:
    def export(bodies: list[bytes], steps: int) -> None:
        for body in bodies:
            assert (
                server.request("POST", "/v1/traces", {"Content-Type": "application/x-protobuf"}, body=body).status
                == 200
            )
        while not any(
            a["name"] == "traced" and a["steps"] == steps for a in server.api("GET", "/api/agents")["results"]
        ):
            time.sleep(1)
        time.sleep(3)  # for the search index

    export([export_request(1)], 2 * ROUNDS_PER_TRACE)  # loads the price list
    bodies = [export_request(TRACES_PER_REQUEST) for _ in range(TRACES // TRACES_PER_REQUEST)]
    sent, spent = len(bodies) * TRACES_PER_REQUEST, {}
    with cpu_of(server, spent, "all"):
        export(bodies, (sent + 1) * 2 * ROUNDS_PER_TRACE)
    print(f"/v1/traces: {sent * (2 * ROUNDS_PER_TRACE + 1) / spent['all']:,.0f} spans a CPU-second, stored and judged")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, Server(folder) as running:
        checks(running)
        traces(running)
