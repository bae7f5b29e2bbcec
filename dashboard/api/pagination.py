"""Lists answer `{"results": [...], "next": url or null}`. A page costs the same however deep it is."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from django.core.exceptions import BadRequest
from django.db.models import QuerySet
from rest_framework import serializers
from rest_framework.pagination import BasePagination
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param

from dashboard.pages.queries.paging import Page, page_at, page_of

DEFAULT_LIMIT, LARGEST_LIMIT = 100, 1000


class Position(serializers.Serializer):
    limit = serializers.IntegerField(min_value=1, max_value=LARGEST_LIMIT, default=DEFAULT_LIMIT)
    cursor = serializers.CharField(default="")


class Keyset(BasePagination):
    def paginate_queryset(self, queryset: QuerySet, request: Request, view: Any = None) -> list[Any]:
        """Newest first."""
        return self.paginate(request, lambda cursor, limit: page_of(queryset, "id", cursor, limit))

    def paginate(self, request: Request, page: Callable[[str, int], Page[Any]]) -> list[Any]:
        """`page` takes a cursor and a size."""
        position = Position(data=request.query_params)
        position.is_valid(raise_exception=True)
        try:
            rows, cursor = page(position.validated_data["cursor"], position.validated_data["limit"])
        except BadRequest:
            raise serializers.ValidationError({"cursor": ["This is not a cursor of this list."]}) from None
        self.next = replace_query_param(request.build_absolute_uri(), "cursor", cursor) if cursor else None
        return rows

    def paginate_by_offset(self, request: Request, rows: Callable[[int, int], Iterable[Any]]) -> list[Any]:
        return self.paginate(request, partial(page_at, rows))

    def get_paginated_response(self, data: Any) -> Response:
        return Response({"results": data, "next": self.next})

    def get_paginated_response_schema(self, schema: dict[str, Any]) -> dict[str, Any]:
        next_page = {"type": ["string", "null"], "description": "The address of the next page."}
        return {"type": "object", "required": ["results", "next"], "properties": {"results": schema, "next": next_page}}

    def get_schema_operation_parameters(self, view: Any) -> list[dict[str, Any]]:
        limit = {"type": "integer", "minimum": 1, "maximum": LARGEST_LIMIT, "default": DEFAULT_LIMIT}
        return [
            {"name": "limit", "in": "query", "schema": limit},
            {"name": "cursor", "in": "query", "schema": {"type": "string"}, "description": "As `next` gives it."},
        ]
