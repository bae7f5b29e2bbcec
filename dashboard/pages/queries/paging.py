"""Keyset pagination: a late page costs what the first does, and new rows shift nothing."""

from typing import Any, Generic, NamedTuple, TypeVar

from django.core import signing
from django.core.exceptions import BadRequest
from django.db.models import Model, Q, QuerySet

PAGE_ROWS = 50
Row = TypeVar("Row", bound=Model)


class Page(NamedTuple, Generic[Row]):
    rows: list[Row]
    next: str | None
    """The cursor of the following page."""


def page_of(rows: QuerySet[Row], by: str, cursor: str | None = None, size: int = PAGE_ROWS) -> Page[Row]:
    """Rows in descending order of the field `by`."""
    found = list(following(rows, by, cursor)[: size + 1])
    if len(found) <= size:
        return Page(found, None)
    last: Any = found[size - 1]
    return Page(found[:size], _signer(by).sign_object([str(getattr(last, by)), last.pk]))


def following(rows: QuerySet[Row], by: str, cursor: str | None) -> QuerySet[Row]:
    """All from the cursor on, in order."""
    if cursor:
        try:
            value, pk = _signer(by).unsign_object(cursor)
        except signing.BadSignature:
            raise BadRequest("cursor: this is not a cursor of this list.") from None
        rows = rows.filter(Q(**{f"{by}__lt": value}) | Q(pk__lt=pk), **{f"{by}__lte": value})
    return rows.order_by(f"-{by}", "-pk")


def _signer(by: str) -> signing.Signer:
    return signing.Signer(salt=f"cursor {by}")
