"""Lists answer `{"results": [...], "next": url or null}`. A page costs the same however deep it is."""

from typing import Any

from django.db.models import QuerySet
from rest_framework import serializers
from rest_framework.pagination import BasePagination
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param

DEFAULT_LIMIT, LARGEST_LIMIT = 100, 1000


class Position(serializers.Serializer):
    limit = serializers.IntegerField(min_value=1, max_value=LARGEST_LIMIT, default=DEFAULT_LIMIT)
    cursor = serializers.IntegerField(min_value=0, max_value=2**63 - 1, default=None)


class Keyset(BasePagination):
    """Newest first, by primary key."""

    def paginate_queryset(self, queryset: QuerySet, request: Request, view: Any = None) -> list[Any]:
        position = Position(data=request.query_params)
        position.is_valid(raise_exception=True)
        limit, cursor = position.validated_data["limit"], position.validated_data["cursor"]
        rows = list((queryset if cursor is None else queryset.filter(pk__lt=cursor)).order_by("-pk")[: limit + 1])
        self.continue_at(request, rows[limit - 1].pk if len(rows) > limit else None)
        return rows[:limit]

    def continue_at(self, request: Request, cursor: object) -> None:
        self.next = replace_query_param(request.build_absolute_uri(), "cursor", str(cursor)) if cursor else None

    def get_paginated_response(self, data: Any) -> Response:
        return Response({"results": data, "next": self.next})

    def get_paginated_response_schema(self, schema: dict[str, Any]) -> dict[str, Any]:
        next_page = {"type": "string", "format": "uri", "nullable": True}
        return {"type": "object", "required": ["results", "next"], "properties": {"results": schema, "next": next_page}}

    def get_schema_operation_parameters(self, view: Any) -> list[dict[str, Any]]:
        limit = {"type": "integer", "minimum": 1, "maximum": LARGEST_LIMIT, "default": DEFAULT_LIMIT}
        return [
            {"name": "limit", "in": "query", "schema": limit},
            {"name": "cursor", "in": "query", "schema": {"type": "string"}, "description": "As `next` gives it."},
        ]
