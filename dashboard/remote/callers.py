"""Shows a remote caller's own config on the dashboard, as an SDK instance's is shown."""

import time
from datetime import datetime
from hashlib import blake2b
from typing import Any

import msgspec

from dashboard.control import instances
from dashboard.history.models import Agent
from runguard.transport.wire import Instance

RENEW_S = 15
REMEMBERED = 10_000

_noted: dict[tuple[int, datetime], tuple[float, int]] = {}


def note_caller(agent: Agent, code: dict[str, Any], version: int) -> None:
    """Remote callers come and go with each request, so all those with one config count as one instance."""
    key = agent.pk, agent.created_at  # SQLite may give a deleted agent's key to another
    at, applied = _noted.get(key, (0.0, None))
    if time.time() - at < RENEW_S and applied == version:
        return
    if len(_noted) >= REMEMBERED:
        _noted.clear()
    _noted[key] = time.time(), version
    writer = blake2b(msgspec.json.encode(code, order="sorted"), digest_size=8).hexdigest()
    said = Instance(agent=agent.name, writer=f"remote-{writer}", host="remote", sdk="HTTP", code=code, applied=version)
    instances.record([(agent, said, True)], polling=True)
