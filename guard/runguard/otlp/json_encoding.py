"""Spans from OTLP's JSON encoding."""

import base64
import re
from collections.abc import Iterator
from typing import Any

import msgspec
from msgspec import Struct, field

from runguard.otlp.attributes import span_of
from runguard.otlp.span import Span

ERROR_CODES = (2, "2", "STATUS_CODE_ERROR")
_HEX_ID = re.compile(r"(?:[0-9a-fA-F]{16}){0,2}")


class _Attribute(Struct):
    key: str = ""
    value: dict[str, Any] | None = None


class _Status(Struct):
    code: int | str | None = 0
    message: str | None = None


class _Span(Struct, rename="camel"):
    trace_id: str = ""
    span_id: str = ""
    parent_span_id: str | None = None
    name: str | None = None
    start_time_unix_nano: int | float = 0
    end_time_unix_nano: int | float = 0
    attributes: list[_Attribute] | None = None
    status: _Status | None = None


class _Origin(Struct):
    """A resource or a scope."""

    name: str | None = None
    attributes: list[_Attribute] | None = None


class _ScopeSpans(Struct):
    scope: _Origin | None = None
    spans: list[_Span] = []


class _ResourceSpans(Struct, rename="camel"):
    resource: _Origin | None = None
    scope_spans: list[_ScopeSpans] = []


class _Request(Struct, rename="camel"):
    resource_spans: list[_ResourceSpans] = field(default_factory=list)


def spans_in_json(request: Any) -> Iterator[Span]:
    """The spans of a parsed export request. Raises `ValueError` for anything else."""
    for resource in msgspec.convert(request, _Request, strict=False).resource_spans:
        service = _attributes(resource.resource.attributes if resource.resource else None).get("service.name")
        for scope in resource.scope_spans:
            for span in scope.spans:
                status = span.status or _Status()
                yield span_of(
                    ids=(_id(span.trace_id), _id(span.span_id), _id(span.parent_span_id or "")),
                    nanoseconds=(span.start_time_unix_nano, span.end_time_unix_nano),
                    origin=(service, scope.scope.name if scope.scope else None),
                    name=span.name or "",
                    error=(status.message or "") if status.code in ERROR_CODES else None,
                    attributes=_attributes(span.attributes),
                )


def _id(text: str) -> bytes:
    """OTLP writes ids in hex. Protobuf's own JSON mapping, which many dumps use, writes base64."""
    try:
        return bytes.fromhex(text) if _HEX_ID.fullmatch(text) else base64.b64decode(text, validate=True)
    except ValueError:
        return b""


def _attributes(attributes: list[_Attribute] | None) -> dict[str, Any]:
    return {attribute.key: _value(attribute.value) for attribute in attributes or ()}


def _value(typed: dict[str, Any] | None) -> Any:
    for kind, value in (typed or {}).items():
        if kind == "arrayValue":
            return [_value(item) for item in msgspec.convert(value, dict[str, list[dict[str, Any]]]).get("values", ())]
        if kind == "kvlistValue":
            return _attributes(msgspec.convert(value, dict[str, list[_Attribute]]).get("values"))
        if kind == "intValue":
            return msgspec.convert(value, int, strict=False)
        if value is not None:
            return value
    return None
