"""Reads request bodies."""

from collections.abc import Mapping
from typing import IO, Any

import msgspec
from rest_framework.exceptions import APIException, ParseError
from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.parsers import BaseParser

LARGEST_BODY = 1_000_000


class TooLarge(APIException):
    status_code = 413
    default_detail = f"The body is longer than {LARGEST_BODY:,} bytes."


class OneFormat(DefaultContentNegotiation):
    """Each address reads and answers one format, whatever the headers say. `curl -d` calls everything a form."""

    def select_parser(self, request: Any, parsers: Any) -> Any:
        return parsers[0]

    def select_renderer(self, request: Any, renderers: Any, format_suffix: str | None = None) -> Any:
        return renderers[0], renderers[0].media_type


class JSONBody(BaseParser):
    """One JSON object. Unlike the standard library's, this decoder refuses infinities and lone surrogates."""

    media_type = "application/json"

    def parse(
        self, stream: IO[bytes], media_type: str | None = None, parser_context: Mapping[str, Any] | None = None
    ) -> dict[str, Any]:
        body = stream.read(LARGEST_BODY + 1)
        if len(body) > LARGEST_BODY:
            raise TooLarge
        try:
            return msgspec.json.decode(body.decode("utf-8-sig"), type=dict[str, Any])
        except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
            raise ParseError(f"The body must be one JSON object: {error}") from None
