"""Lists, a page at a time."""

from collections.abc import Callable, Iterable
from typing import Any, Generic, NamedTuple, TypeVar

from django.core import signing
from django.core.exceptions import BadRequest
from django.db.models import Model, Q, QuerySet

from dashboard.pages.parameters import whole_number

PAGE_ROWS = 50
BAD_CURSOR = "cursor: this is not a cursor of this list."
Row = TypeVar("Row", bound=Model)
Item = TypeVar("Item")


class Page(NamedTuple, Generic[Item]):
    rows: list[Item]
    next: str | None
    """The cursor of the following page."""


def page_of(rows: QuerySet[Row], by: str, cursor: str | None = None, size: int = PAGE_ROWS) -> Page[Row]:
    """In descending order of the field `by`. A late page costs what the first does, and new rows shift nothing."""
    found = list(following(rows, by, cursor)[: size + 1])
    if len(found) <= size:
        return Page(found, None)
    last: Any = found[size - 1]
    return Page(found[:size], _signer(by).sign_object([str(getattr(last, by)), last.pk]))


def page_at(rows: Callable[[int, int], Iterable[Item]], cursor: str | None, size: int = PAGE_ROWS) -> Page[Item]:
    """For what has no key to go on from. `rows` gives those from one offset up to another."""
    start = whole_number(cursor or "0")
    if start is None:
        raise BadRequest(BAD_CURSOR)
    found = list(rows(start, start + size + 1))
    return Page(found[:size], str(start + size) if len(found) > size else None)


def following(rows: QuerySet[Row], by: str, cursor: str | None) -> QuerySet[Row]:
    """All from the cursor on, in order."""
    if cursor:
        try:
            value, pk = _signer(by).unsign_object(cursor)
        except signing.BadSignature:
            raise BadRequest(BAD_CURSOR) from None
        rows = rows.filter(Q(**{f"{by}__lt": value}) | Q(pk__lt=pk), **{f"{by}__lte": value})
    return rows.order_by(f"-{by}", "-pk")


def _signer(by: str) -> signing.Signer:
    return signing.Signer(salt=f"cursor {by}")
