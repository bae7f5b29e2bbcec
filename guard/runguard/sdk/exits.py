"""Runs a flush when the process ends. Prefork workers leave by `os._exit`, which skips `atexit`."""

import atexit
import os
import sys
from collections.abc import Callable

_flush: Callable[[], object] | None = None
_registered_in: int | None = None


def flush_at_exit(flush: Callable[[], object]) -> None:
    global _flush, _registered_in
    _flush = flush
    if _registered_in == os.getpid():
        return
    _registered_in = os.getpid()
    atexit.register(_run)
    if "multiprocessing.util" in sys.modules:
        sys.modules["multiprocessing.util"].Finalize(None, _run, exitpriority=0)
    if "celery.signals" in sys.modules:
        sys.modules["celery.signals"].worker_process_shutdown.connect(_run)


def _run(**_: object) -> None:
    """Once, however many of the hooks fire: each run may wait for a server that hangs."""
    global _flush
    flush, _flush = _flush, None
    if flush is not None:
        flush()
