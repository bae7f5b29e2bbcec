"""How long an edit takes to reach 1,000 connected instances of an agent: `python -m benchmarks.push`.

The time runs from sending the edit to each socket's receipt, and includes this process reading all the sockets.
"""

import asyncio
import statistics
import tempfile
import time

import msgspec
from websockets.asyncio.client import connect

from benchmarks.ingest import cpu_s
from runguard.transport.wire import KEY_HEADER, Instance, Snapshot
from tests.support.server import Server

INSTANCES = 1000
EDITS = 10


async def instance(server: Server, number: int, arrivals: asyncio.Queue[float]) -> None:
    said = Instance(agent="fleet", writer=str(number))
    url, headers = server.url.replace("http", "ws") + "/v1/live", {KEY_HEADER: server.key}
    async with connect(url, additional_headers=headers, proxy=None, open_timeout=60) as socket:
        await socket.send(msgspec.json.encode(said))
        async for message in socket:
            arrivals.put_nowait(time.perf_counter())
            said.applied = msgspec.json.decode(message, type=Snapshot).version
            await socket.send(msgspec.json.encode(said))


async def measure(server: Server) -> None:
    arrivals, delays = asyncio.Queue[float](), []
    instances = [asyncio.create_task(instance(server, number, arrivals)) for number in range(INSTANCES)]
    for _ in instances:
        await arrivals.get()
    await asyncio.to_thread(server.api, "GET", "/api/agents")  # the first request loads the API's code
    cpu = cpu_s(server)
    for edit in range(EDITS):
        await asyncio.sleep(1)
        sent = time.perf_counter()
        await asyncio.to_thread(server.api, "PATCH", "/api/agents/fleet/config", {"max_turns": 100 + edit})
        delays += [(await arrivals.get() - sent) * 1000 for _ in instances]
    cuts, cpu = statistics.quantiles(delays, n=100), cpu_s(server) - cpu
    print(f"p50 {cuts[49]:.0f} ms, p99 {cuts[98]:.0f} ms; {cpu / EDITS * 1000:.0f} ms of the server's CPU an edit")
    for task in instances:
        task.cancel()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, Server(folder) as running:
        asyncio.run(measure(running))
