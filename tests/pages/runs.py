"""Sessions for the pages to show, made by the real engine and stored by the real ingest."""

import json
import re
import time
from uuid import uuid4

from dashboard.history.search import index_pending
from dashboard.ingest.store import store
from runguard.config import Layers, check
from runguard.engine.steps import Step
from runguard.recorder import Recorder, SessionState, attempt_at
from runguard.transport.wire import Slice


def model(usd=0.25, **details):
    return Step(type="model", model="small", input_tokens=900, output_tokens=40, cost_usd=usd, **details)


def tool(name="search", query="refund policy", result="No documents matched.", **details):
    return Step(type="tool", name=name, args={"query": query}, result=result, **details)


def healthy(text="Order 1234 left the depot on Monday."):
    return [Step(type="user", text="Where is my order?"), model(), tool("orders", "order 1234", text)]


def looping(name="search", calls=8):
    return [step for _ in range(calls) for step in (model(), tool(name))]


def journal_of(steps, start=None, every=1.0, layers=None, **config):
    """What the SDK would send for these steps. A refused step does not run."""
    entries, start = [], time.time() - len(steps) * every if start is None else start
    recorder = Recorder(SessionState(started=start), layers or Layers(code=check(config)), entries.append, start)
    for number, step in enumerate(steps):
        now = start + number * every
        if step.type == "user" or recorder.admit(attempt_at(step), now) is None:
            recorder.observe(step, now)
    return entries


def record(project, steps, agent="support", session_id=None, closed=True, labels=None, parent=None, **options):
    piece = Slice(agent=agent, session_id=session_id or uuid4().hex, closed=closed, labels=labels or {}, parent=parent)
    piece.entries = journal_of(steps, **options)
    (session,) = store(project, [piece])
    index_pending()
    return session


def charts_in(response):
    """The plotly figures on a page."""
    return [json.loads(text) for text in re.findall(r'<script type="application/json">(.*?)</script>', response.text)]
