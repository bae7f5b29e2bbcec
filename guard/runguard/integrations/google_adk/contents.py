"""Reads Gemini's contents, and shortens them on copies."""

from typing import Any

from google.genai import types

from runguard.messages.content import field
from runguard.sdk.errors import contained
from runguard.sdk.sessions import Session
from runguard.values import json_of


@contained
def shorten(session: Session, request: Any) -> None:
    config = session.run.config
    if config.max_single_result_tokens is not None or config.tools:
        request.contents = [_with_shorter_results(session, content) for content in request.contents]
    if session.run.hooks.summarise is not None:
        request.contents = session.compact(request.contents, types.UserContent)


def _with_shorter_results(session: Session, content: Any) -> Any:
    def shortened(part: Any) -> Any:
        if (answer := part.function_response) is None:
            return part
        answer = answer.model_copy(update={"response": truncated(session, answer.name, answer.response)})
        return part.model_copy(update={"function_response": answer})

    return content.model_copy(update={"parts": [shortened(part) for part in content.parts or ()]})


def truncated(session: Session, tool: str, result: Any) -> Any:
    """ADK makes each result a dict."""
    if not isinstance(result, dict):
        return result
    return {name: session.run.recorder.truncated(tool, value) for name, value in result.items()}


def text_in(content: Any) -> str:
    return "".join(part.text for part in (content and content.parts) or () if part.text and not part.thought)


def all_in(content: Any) -> str:
    """With its calls and results, for estimating tokens."""
    pieces = []
    for part in (content and content.parts) or ():
        data = field(part.function_call, "args") or field(part.function_response, "response")
        pieces += [part.text or "", json_of(data) if data else ""]
    return "".join(pieces)
