"""LangChain and LangGraph. `RunGuardMiddleware` is for `create_agent`, and `RunGuardCallbacks` for all else."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from runguard.integrations.langchain.callbacks import RunGuardCallbacks
    from runguard.integrations.langchain.middleware import RunGuardMiddleware

__all__ = ["RunGuardCallbacks", "RunGuardMiddleware"]

_MODULES = {"RunGuardCallbacks": "callbacks", "RunGuardMiddleware": "middleware"}


def __getattr__(name: str) -> Any:
    """On demand: a program may have `langchain_core` without `langchain` or `langgraph`."""
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
