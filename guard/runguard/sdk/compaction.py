"""Replaces a compounding history with the user's summary of it."""

from collections.abc import Callable
from contextlib import nullcontext
from typing import Any, TypeVar

from msgspec import Struct

from runguard.engine.steps import Step
from runguard.reasons import Reason
from runguard.sdk.calls import ToolCall
from runguard.sdk.context import current_session
from runguard.sdk.errors import contained
from runguard.sdk.run import Run
from runguard.steering import PREFIX
from runguard.values import text_of

Result = TypeVar("Result")


class Summary(Struct, frozen=True):
    text: str
    covers: int
    """How many messages it stands for, the kept ones included."""
    last: int
    """A hash of the last of them."""


def compaction_due(run: Run) -> bool:
    steered = run.recorder.state.steered
    return (
        run.hooks.summarise is not None
        and steered is not None
        and steered.reason == Reason.CONTEXT_DRIFT
        and run.notes.get("compacted for") is not steered
    )


async def off_the_loop_if_due(run: Run, compact: Callable[[], Result]) -> Result:
    """The user's summariser may block."""
    if not compaction_due(run):
        return compact()
    import asyncio

    return await asyncio.to_thread(compact)


@contained
def compacted(run: Run, agent: str, messages: list[Any], as_message: Callable[[str], Any], keep: int) -> list[Any]:
    """It cuts only at a model call, where no tool call is unanswered.

    Frameworks keep their own history, so the summary is put in again for as long as the same messages come.
    """
    key = f"summary of {agent}"
    if run.hooks.summarise is not None and len(messages) > keep and compaction_due(run):
        run.notes["compacted for"] = run.recorder.state.steered
        text = _summary_of(run, "\n".join(map(text_of, messages[keep:])))
        run.notes[key] = Summary(f"{PREFIX} The conversation so far: {text}", len(messages), _hash(messages[-1]))
    summary = run.notes.get(key)
    if summary is None or len(messages) < summary.covers or _hash(messages[summary.covers - 1]) != summary.last:
        return messages
    return [*messages[:keep], as_message(summary.text), *messages[summary.covers :]]


def _summary_of(run: Run, transcript: str) -> str:
    """A model that the summariser calls counts, as if in a tool: it is no user turn, and takes no steering."""
    assert run.hooks.summarise is not None
    session = current_session()
    with ToolCall(session, Step(type="tool")).running() if session else nullcontext():
        return run.hooks.summarise(transcript)


def _hash(message: Any) -> int:
    return hash(text_of(message))
