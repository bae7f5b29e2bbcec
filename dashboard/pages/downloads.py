"""The exports as responses, for the pages and the API."""

from collections.abc import AsyncIterator, Iterator

from asgiref.sync import sync_to_async
from django.core.handlers.asgi import ASGIRequest
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.utils import timezone
from django.utils.http import content_disposition_header
from django.utils.text import slugify

from dashboard.history.models import Session, Trip
from dashboard.pages.queries.exports import replay_file, trips_csv


def csv_response(request: HttpRequest, trips: QuerySet[Trip]) -> StreamingHttpResponse:
    parts = trips_csv(trips, timezone.get_current_timezone())
    # Under ASGI, Django would read a plain iterator to its end before sending any of it.
    body = _one_at_a_time(parts) if isinstance(request, ASGIRequest) else parts
    return StreamingHttpResponse(body, content_type="text/csv; charset=utf-8", headers=_saved_as("trips.csv"))


def replay_response(session: Session) -> HttpResponse:
    name = f"{slugify(session.external_id)[:80] or 'session'}.jsonl"
    return HttpResponse(replay_file(session), content_type="application/x-ndjson", headers=_saved_as(name))


def _saved_as(name: str) -> dict[str, str | None]:
    return {"Content-Disposition": content_disposition_header(True, name)}


async def _one_at_a_time(parts: Iterator[str]) -> AsyncIterator[str]:
    while (part := await sync_to_async(lambda: next(parts, None))()) is not None:
        yield part
