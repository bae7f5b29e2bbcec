"""Judges runs under an agent's saved config, and stores them as its sessions."""

import time
from uuid import uuid4

from dashboard.control.snapshots import snapshot
from dashboard.history.agents import agent_named
from dashboard.ingest.store import store
from runguard.config import check
from runguard.engine.steps import Step
from runguard.replay.judge import judge
from runguard.replay.run import Run
from runguard.transport.wire import Slice


def turn(tool, args, result, usd):
    return [
        Step(type="model", model="gpt-4o", input_tokens=900, output_tokens=40, cost_usd=usd),
        Step(type="tool", name=tool, args=args, result=result),
    ]


def looping(calls=12, tool="search", usd=0.01):
    return [step for _ in range(calls) for step in turn(tool, {"query": "refund policy"}, "No documents matched.", usd)]


def healthy(calls=3, usd=0.01):
    words = [uuid4().hex.translate(str.maketrans("0123456789", "ghijklmnop")) for _ in range(calls)]
    return [
        step for word in words for step in turn("read", {"page": word}, f"{word[:9]} {word[9:18]} {word[18:]}", usd)
    ]


def store_run(project, steps, agent="support", session_id=None, session=None, days_ago=0, **code):
    """As live: an enforced stop cuts the run short. `code` is what `install` was given, `session` what the call was."""
    layers = snapshot(agent_named(project, agent)).over(check(code), check(session or {}))
    entries = judge(Run(0, steps, agent), layers, time.time() - days_ago * 86_400, whole=True).entries
    stops = (at for at, entry in enumerate(entries, 1) if entry.circuit == "open" and not entry.verdict.shadow)
    return store_entries(project, entries[: next(stops, None)], agent, session_id)


def store_entries(project, entries, agent="support", session_id=None):
    piece = Slice(agent=agent, session_id=session_id or uuid4().hex, entries=entries, closed=True)
    (stored,) = store(project, [piece])
    stored.refresh_from_db()
    return stored
