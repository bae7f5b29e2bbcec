"""Settles what a program has dropped, such as a stream that it did not read to the end."""

import _thread
import gc
import weakref
from collections.abc import Callable
from contextlib import suppress

_collector: int | None = None
"""The thread that is collecting cycles."""


def settle(end: Callable[[], object]) -> None:
    """For a finalizer. The cycle collector may have interrupted code that holds a lock which `end` needs."""
    if _collector == _thread.get_ident():
        with suppress(RuntimeError):  # the interpreter is shutting down
            _thread.start_new_thread(end, ())
    else:
        end()


def keep_for(dropped: object, run: object) -> Callable[[], object]:
    """Keep the run whole for a finalizer, until the result is called.

    The cycle collector clears the weak references to all that it finds before it runs any, and a run needs its own.
    """
    return weakref.finalize(dropped, id, run)


def _note_phase(phase: str, info: object) -> None:
    global _collector
    _collector = _thread.get_ident() if phase == "start" else None


gc.callbacks.append(_note_phase)
