"""Holds spans on disk until the files end, since those of one session may be anywhere in them."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing
from itertools import groupby

import msgspec
from msgspec.structs import replace

from runguard.otlp.span import Span
from runguard.otlp.timeline import timeline
from runguard.otlp.trace import Trace
from runguard.replay.run import Run

_decoder = msgspec.msgpack.Decoder(Span)


class SpanStore:
    def __init__(self) -> None:
        self._database = sqlite3.connect("")  # a temporary file
        self._database.executescript("""
            CREATE TABLE span (trace, body);
            CREATE INDEX span_trace ON span (trace);
            CREATE TABLE trace (id, agent, session, start);
        """)

    def add(self, spans: list[Span]) -> None:
        """Raises `ValueError` where some have no valid ids. The others are kept."""
        rows = [(span.trace, msgspec.msgpack.encode(span)) for span in spans if span.trace and span.id]
        self._database.executemany("INSERT INTO span VALUES (?, ?)", rows)
        if len(rows) < len(spans):
            raise ValueError(f"{len(spans) - len(rows)} of its spans have no valid traceId or spanId")

    def runs(self) -> Iterator[Run]:
        """Each session that has steps, earliest first. This empties the store."""
        with closing(self._database) as database:
            for (id,) in database.execute("SELECT DISTINCT trace FROM span"):
                trace = self._trace(id)
                database.execute("INSERT INTO trace VALUES (?, ?, ?, ?)", (id, *trace.session(), trace.start))
            rows = database.execute("""
                SELECT agent, session, id FROM trace
                ORDER BY min(start) OVER (PARTITION BY agent, session), agent, session
            """)
            for (agent, session_id), group in groupby(rows, key=lambda row: row[:2]):
                traces = [self._trace(id) for _, _, id in group]
                start = min(trace.start for trace in traces)
                if steps := [replace(step, at=time - start) for time, _, step in timeline(traces)]:
                    yield Run(session_id, steps, agent)

    def _trace(self, id: str) -> Trace:
        rows = self._database.execute("SELECT body FROM span WHERE trace = ?", (id,))
        return Trace(_decoder.decode(body) for (body,) in rows)
