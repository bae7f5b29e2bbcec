"""Saves decoding the engine state that this process has just encoded, which is a quarter of a check's work."""

import threading

from runguard.engine.signals.recent import remember
from runguard.recorder import SessionState

REMEMBERED = 128

_recent: dict[bytes, SessionState] = {}
_lock = threading.Lock()


def dump(state: SessionState) -> bytes:
    """The caller must not change the state afterwards."""
    dumped = state.dump()
    with _lock:
        remember(_recent, dumped, state, REMEMBERED)
    return dumped


def load(dumped: bytes) -> SessionState | None:
    """The stored bytes are the key, so a rollback or another process's write can only cause a miss."""
    with _lock:
        state = _recent.pop(dumped, None)
    return state or SessionState.load(dumped)
