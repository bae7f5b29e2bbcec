"""Reads the runs in the files that the command was given."""

import io
import sys
from collections.abc import Callable, Iterator
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING

from runguard.replay.formats import is_message, steps_in
from runguard.replay.records import Record, records_in
from runguard.replay.run import Problem, Run

if TYPE_CHECKING:
    from runguard.replay.span_store import SpanStore

STDIN = "-"


class _Counted(io.FileIO):
    """Reports the bytes that are read, for the progress bar."""

    progress: Callable[[int], object]

    def readinto(self, buffer: memoryview) -> int | None:  # type: ignore[override]
        size = super().readinto(buffer)
        self.progress(size or 0)
        return size


class Files:
    def __init__(self, paths: list[str], progress: Callable[[int], object]) -> None:
        self._paths = paths
        self._progress = progress
        self._spans: SpanStore | None = None
        self._traced = ""

    def runs(self) -> Iterator[Run | Problem]:
        for path in self._paths:
            try:
                with _Counted(sys.stdin.fileno() if path == STDIN else path, closefd=path != STDIN) as file:
                    file.progress = self._progress
                    yield from self._runs_in(path, records_in(io.BufferedReader(file)))
            except (OSError, EOFError) as error:
                yield Problem(path, getattr(error, "strerror", None) or str(error))
        if self._spans is not None:
            runs = self._spans.runs()
            yield next(runs, Problem(self._traced, "no span has GenAI or OpenInference attributes"))
            yield from runs

    def _runs_in(self, path: str, records: Iterator[Record]) -> Iterator[Run | Problem]:
        name = "stdin" if path == STDIN else Path(path).name
        line = shared = 0
        for record in _conversations_joined(records):
            shared, line = shared + 1 if record.line == line else 1, record.line
            value, suffix = record.value, f"#{shared}" if shared > 1 else ""
            try:
                if record.problem:
                    raise ValueError(record.problem)
                if isinstance(value, dict) and "resourceSpans" in value:
                    self._keep_spans(path, value)
                    continue
                steps = steps_in(value)
            except (ValueError, RecursionError) as error:
                yield Problem(f"{path}:{line}{suffix}", str(error))
            else:
                id = value.get("id", value.get("custom_id")) if isinstance(value, dict) else None
                yield Run(f"{name}:{line}{suffix}" if id is None else id, steps, name.partition(".")[0] or name)
        if not line:
            yield Problem(path, "the file holds no runs")

    def _keep_spans(self, path: str, request: dict[str, object]) -> None:
        from runguard.otlp.json_encoding import spans_in_json
        from runguard.replay.span_store import SpanStore

        spans = list(spans_in_json(request))
        if self._spans is None:
            self._spans, self._traced = SpanStore(), path
        self._spans.add(spans)


def _conversations_joined(records: Iterator[Record]) -> Iterator[Record]:
    """Messages that follow each other in one list, or a line each, are one conversation."""
    for _, group in groupby(records, key=lambda record: record.array):
        first, messages = None, []
        for record in group:
            if is_message(record.value) or (first and not record.problem and not _is_whole(record.value)):
                first = first or record
                messages.append(record.value)
            elif first and record.problem:  # the rest of it would be judged without this message
                first = first._replace(problem=first.problem or f"{record.problem}, in this conversation")
            else:
                if first:
                    yield first._replace(value=messages)
                first, messages = None, []
                yield record
        if first:
            yield first._replace(value=messages)


def _is_whole(value: object) -> bool:
    return not isinstance(value, dict) or not value.keys().isdisjoint(("steps", "messages", "resourceSpans"))
