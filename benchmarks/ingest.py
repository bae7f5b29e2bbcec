"""What a step costs the server: `python -m benchmarks.ingest`. Linux only, since it reads CPU time from /proc.

The steps are tool calls with 600 bytes of seeded text, 20 to a session. The clock stops once search has caught up and
small chunks are merged.
"""

import argparse
import asyncio
import gzip
import os
import sqlite3
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing
from itertools import accumulate
from pathlib import Path
from random import Random

import msgspec
from msgspec.structs import replace

from runguard.config import Layers
from runguard.engine.steps import Step
from runguard.journal import Entry
from runguard.recorder import Recorder, SessionState
from runguard.transport.wire import Batch, Slice
from tests.support.server import Server
from tests.support.waiting import eventually

STEPS_PER_SESSION = 20
AGENTS = 20


def sessions(count: int) -> Iterator[Slice]:
    dice, now = Random(0), time.time()
    words = ["".join(dice.choices("etaoinshrdlucmfwyp", k=dice.randint(2, 9))) for _ in range(20_000)]
    weights = list(accumulate(1 / rank for rank in range(1, len(words) + 1)))  # Zipf's law, as in real text

    def text(chars: int) -> str:
        return " ".join(dice.choices(words, cum_weights=weights, k=chars // 3))[:chars]

    for number in range(count):
        entries: list[Entry] = []
        recorder = Recorder(SessionState(started=now), Layers(), entries.append, now)
        for at in range(STEPS_PER_SESSION):
            step = Step(type="tool", at=at, name=f"tool_{at % 5}", args={"query": text(100)}, result=text(500))
            recorder.replay(step, now + at / 1000)
        yield Slice(agent=f"agent-{number % AGENTS}", session_id=f"run-{number}", entries=entries, closed=True)


def body(writer: str, sequence: int, slices: list[Slice]) -> bytes:
    return gzip.compress(msgspec.msgpack.encode(Batch(writer=writer, sequence=sequence, slices=slices)), 1)


def big_batches(steps: int) -> list[list[bytes]]:
    """Four busy processes, with 500 steps to a batch."""
    whole = list(sessions(steps // STEPS_PER_SESSION))
    groups = [whole[at : at + 25] for at in range(0, len(whole), 25)]
    return [[body(str(at), sequence, group) for sequence, group in enumerate(groups[at::4])] for at in range(4)]


def single_steps(steps: int) -> list[list[bytes]]:
    """A process for each session, with a request for each step."""
    writers = []
    for session in sessions(steps // STEPS_PER_SESSION):
        entries = session.entries
        parts = [entries[:3], *(entries[at : at + 2] for at in range(3, len(entries), 2))]
        slices = [replace(session, entries=part, closed=part is parts[-1]) for part in parts]
        writers.append([body(session.session_id, sequence, [piece]) for sequence, piece in enumerate(slices)])
    return writers


async def send(server: Server, writers: list[list[bytes]]) -> None:
    """On bare sockets, so that the sender takes little CPU from the server."""
    head = f"POST /v1/batch HTTP/1.1\r\nHost: localhost\r\nX-RunGuard-Key: {server.key}\r\nContent-Encoding: gzip\r\n"

    async def write(bodies: list[bytes]) -> None:
        reader, writer = await asyncio.open_connection("127.0.0.1", server.port)
        for data in bodies:
            writer.write(f"{head}Content-Length: {len(data)}\r\n\r\n".encode() + data)
            answer = await reader.readuntil(b"\r\n\r\n")
            assert answer.startswith(b"HTTP/1.1 200"), answer
            await reader.readexactly(int(answer.partition(b"content-length:")[2].split()[0]))
        writer.close()

    await asyncio.gather(*map(write, writers))


def cpu_s(server: Server) -> float:
    fields = Path(f"/proc/{server.process.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def ask(server: Server, sql: str) -> int:
    with closing(sqlite3.connect(server.folder / "data" / "runguard.sqlite3")) as database:
        return database.execute(sql).fetchone()[0]


def measure(name: str, writers: list[list[bytes]]) -> None:
    used = (
        "SELECT (page_count - freelist_count) * page_size "
        "FROM pragma_page_count, pragma_freelist_count, pragma_page_size"
    )
    behind = (
        "SELECT EXISTS (SELECT 1 FROM history_chunk WHERE NOT indexed) "
        "OR EXISTS (SELECT 1 FROM history_session WHERE loose_chunks > 1)"
    )
    with tempfile.TemporaryDirectory() as folder, Server(folder, RUNGUARD_MAX_REQUESTS_PER_SECOND="1000000") as server:
        empty, cpu, began = ask(server, used), cpu_s(server), time.monotonic()
        asyncio.run(send(server, writers))
        acknowledged_s = time.monotonic() - began
        eventually(lambda: not ask(server, behind), timeout=600)
        cpu, steps = cpu_s(server) - cpu, ask(server, "SELECT sum(steps) FROM history_agent")
        print(
            f"{name}: {steps:,} steps, {steps / acknowledged_s:,.0f} acknowledged a second, "
            f"{cpu / steps * 1e6:,.0f} µs of CPU and {(ask(server, used) - empty) / steps:,.0f} bytes of disk each"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=40_000)
    steps = parser.parse_args().steps
    measure("Big batches", big_batches(steps))
    measure("A request for each step", single_steps(steps))
