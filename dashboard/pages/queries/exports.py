"""History as files: trips as CSV, and a session as a run for `runguard replay`."""

import csv
import io
from collections.abc import Iterator
from datetime import tzinfo
from typing import Any

import msgspec
from django.db.models import QuerySet

from dashboard.history import journal
from dashboard.history.models import Session, Trip
from dashboard.pages.queries.paging import page_of
from dashboard.pages.queries.timeline import Row, Timeline
from runguard.engine.steps import Step

CSV_BATCH = 2000
CSV_COLUMNS = {
    "time": "time",
    "agent": "agent__name",
    "session_id": "session__external_id",
    "reason": "reason",
    "action": "action",
    "shadow": "shadow",
    "tool": "subject",
    "step": "step",
    "detail": "detail",
    "field": "field",
    "limit": "limit",
    "value": "value",
    "config_version": "config_version",
    "cost_usd": "cost_usd",
    "refusals": "refusals",
    "mark": "mark",
}
FORMULA_STARTS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")


def trips_csv(trips: QuerySet[Trip], zone: tzinfo) -> Iterator[str]:
    """Newest first, a batch at a time. No query stays open between batches, so any thread may take the next."""
    yield "\ufeff" + _lines([list(CSV_COLUMNS)])  # without the mark, Excel misreads UTF-8
    rows: Any = trips.values_list("pk", *CSV_COLUMNS.values(), named=True)
    cursor = None
    while True:
        batch, cursor = page_of(rows, "time", cursor, CSV_BATCH)
        yield _lines([[time.astimezone(zone).isoformat(), *map(_cell, rest)] for _, time, *rest in batch])
        if cursor is None:
            return


def replay_file(session: Session) -> bytes:
    """One line. Its texts are as history kept them: clipped and scrubbed."""
    steps = [_step(row) for row in Timeline(journal.entries(session)).rows]
    return msgspec.json.encode({"id": session.external_id, "steps": steps}) + b"\n"


def _cell(value: object) -> object:
    """Text that a spreadsheet would run as a formula gets an apostrophe before it."""
    return f"'{value}" if isinstance(value, str) and value.lstrip().startswith(FORMULA_STARTS) else value


def _lines(rows: list[list[Any]]) -> str:
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(rows)
    return text.getvalue()


def _step(row: Row) -> Step:
    reading, entry = row.reading, row.entry
    step = Step(
        type=reading.type,
        at=reading.at,
        duration=reading.duration,
        agent=reading.agent or None,
        depth=reading.depth or None,
        ok=reading.ok,
        cost_usd=reading.cost_usd or None,
        text=entry.text,
    )
    if reading.type == "tool":
        step.name, step.args, step.result, step.text = reading.name, _arguments(entry.args), entry.text, None
    elif reading.type == "handoff":
        step.to, step.via = reading.name, reading.via
    elif reading.type == "model":
        step.model, step.cost_usd = reading.name or None, reading.cost_usd
        step.input_tokens, step.output_tokens = reading.input_tokens, reading.output_tokens
        step.cache_read_tokens = reading.cache_read_tokens or None
        step.cache_write_tokens = reading.cache_write_tokens or None
    return step


def _arguments(kept: str | None) -> Any:
    try:
        return kept and msgspec.json.decode(kept)
    except msgspec.DecodeError:  # clipped part of the way through
        return kept
