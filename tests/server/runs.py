"""Journals for these tests, made by the real engine."""

import time

import msgspec

from dashboard.ingest.batches import commit, prepare
from runguard.transport.wire import Batch, Slice
from tests.support.recording import Recording


def healthy(steps=3, text="order {} has shipped", **fields):
    run = Recording(**fields)
    for number in range(steps):
        run.at += 20
        run.run("model", model="gpt-4o", input_tokens=1000, output_tokens=100, cost_usd=0.01)
        run.run("tool", name="look_up", args={"order": number}, result=text.format(f"{number * 7919:x}"))
    return run


def looping(rounds=10, **fields):
    run = Recording(**fields)
    for _ in range(rounds):
        run.at += 1
        run.run("model", model="gpt-4o", input_tokens=1000, output_tokens=100, cost_usd=0.01)
        run.search()
    return run


def sliced(run, session_id="one", agent="support", at=None, **fields):
    """A copy of the run's journal that began at the Unix time `at`, by default an hour ago."""
    piece = Slice(agent=agent, session_id=session_id, entries=run.entries, **fields)
    piece = msgspec.msgpack.decode(msgspec.msgpack.encode(piece), type=Slice)
    start = time.time() - 3600 if at is None else at
    for entry in piece.entries:
        entry.time += start
    return piece


def split(piece, size):
    starts = range(0, len(piece.entries), size)
    return [msgspec.structs.replace(piece, entries=piece.entries[at : at + size]) for at in starts]


def deliver(project, sequence, *slices, writer="writer", behind_s=0.0, **fields):
    batch = Batch(writer=writer, sequence=sequence, slices=list(slices), **fields)
    batch = msgspec.msgpack.decode(msgspec.msgpack.encode(batch), type=Batch)
    prepare(batch, project, behind_s)
    return commit(project, [batch])[0]
