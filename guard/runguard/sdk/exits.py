"""Runs a flush when the process ends. Prefork workers leave by `os._exit`, which skips `atexit`."""

import atexit
import os
import sys
from collections.abc import Callable
from types import ModuleType

_flush: Callable[[], object] | None = None
_registered_in: int | None = None


def flush_at_exit(flush: Callable[[], object]) -> None:
    global _flush, _registered_in
    _flush = flush
    if _registered_in == os.getpid():
        return
    _registered_in = os.getpid()
    atexit.register(_run)
    if util := sys.modules.get("multiprocessing.util"):
        _finalize_with(util)
        util.register_after_fork(util, _finalize_with)  # a worker forgets what was registered while it imported
    if "celery.signals" in sys.modules:
        sys.modules["celery.signals"].worker_process_shutdown.connect(_run)


def _finalize_with(util: ModuleType) -> None:
    util.Finalize(None, _run, exitpriority=0)


def _run(**_: object) -> None:
    """Once, however many of the hooks fire: each run may wait for a server that hangs."""
    global _flush
    flush, _flush = _flush, None
    if flush is not None:
        flush()
