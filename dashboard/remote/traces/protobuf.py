"""OTLP's protobuf encoding."""

from collections.abc import Iterator
from typing import Any

from google.protobuf.message import DecodeError
from opentelemetry.proto.collector.trace.v1 import trace_service_pb2 as service
from opentelemetry.proto.trace.v1.trace_pb2 import Status

from runguard.otlp.attributes import span_of
from runguard.otlp.span import Span


def spans_in(body: bytes) -> Iterator[Span]:
    """Raises `ValueError` for a body that is no export request."""
    try:
        request = service.ExportTraceServiceRequest.FromString(body)
    except DecodeError as error:
        raise ValueError(error) from None
    for resource in request.resource_spans:
        service_name = _attributes(resource.resource.attributes).get("service.name")
        for scope in resource.scope_spans:
            origin = service_name, scope.scope.name
            for span in scope.spans:
                yield span_of(
                    ids=(span.trace_id, span.span_id, span.parent_span_id),
                    nanoseconds=(span.start_time_unix_nano, span.end_time_unix_nano),
                    origin=origin,
                    name=span.name,
                    error=span.status.message if span.status.code == Status.STATUS_CODE_ERROR else None,
                    attributes=_attributes(span.attributes),
                )


def response(rejected: int, why: str) -> bytes:
    partial = service.ExportTracePartialSuccess(rejected_spans=rejected, error_message=why) if rejected else None
    return service.ExportTraceServiceResponse(partial_success=partial).SerializeToString()


def failure(message: str) -> bytes:
    """A `google.rpc.Status`. Like the span's own, which saves a dependency, it has its message in field 2."""
    return Status(message=message).SerializeToString()


def _attributes(pairs: Any) -> dict[str, Any]:
    return {pair.key: (value := pair.value).string_value or _value(value) for pair in pairs}


def _value(value: Any) -> Any:
    kind = value.WhichOneof("value")
    if kind == "array_value":
        return [_value(item) for item in value.array_value.values]
    if kind == "kvlist_value":
        return _attributes(value.kvlist_value.values)
    return kind and getattr(value, kind)
