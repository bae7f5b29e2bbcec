"""Hooks for agent frameworks and model clients. Importing this package imports none of them."""

import sys
import threading
from importlib import import_module

from runguard.integrations.patches import Patches, TooOld
from runguard.sdk.errors import logger, report_fault

INTEGRATIONS = {
    "threading": "threads",
    "openai": "openai",
    "anthropic": "anthropic",
    "google.cloud.dialogflowcx_v3": "vertex.v3",
    "google.cloud.dialogflowcx_v3beta1": "vertex.v3beta1",
    "ibm_watsonx_ai.foundation_models.inference": "watsonx",
    "semantic_kernel": "semantic_kernel.kernels",
    "semantic_kernel.agents.chat_completion.chat_completion_agent": "semantic_kernel.agents",
    "semantic_kernel.agents.group_chat.agent_group_chat": "semantic_kernel.group_chats",
    "semantic_kernel.agents.orchestration.orchestration_base": "semantic_kernel.orchestrations",
    "semantic_kernel.processes.local_runtime.local_process": "semantic_kernel.processes",
    "agents": "openai_agents",
    "google.adk.runners": "google_adk",
    "langchain_core.language_models.chat_models": "langchain.models",
    "langchain_core.tools.base": "langchain.tools",
    "langgraph.pregel": "langchain.graphs",
    "pydantic_ai": "pydantic_ai",
}
"""A library's module, and the module here whose `hook(patches)` is called once that is imported."""

_hooked: dict[str, Patches] | None = None
"""By library; None while RunGuard is not installed."""
_awaited: set[str] = set()
_lock = threading.RLock()


def hook() -> None:
    """Hook the frameworks in use, now or when they are imported."""
    global _hooked
    with _lock:
        _hooked = _hooked or {}
    for library in INTEGRATIONS:
        if library in sys.modules:
            _hook(library)
        else:
            _hook_after_importing(library, library)
            # Importing the integration itself imports the library, too early for that first hook.
            _hook_after_importing(f"{__name__}.{INTEGRATIONS[library]}", library)


def unhook() -> None:
    """Restore them."""
    global _hooked
    with _lock:
        hooked, _hooked = _hooked or {}, None
        for patches in reversed(hooked.values()):
            patches.undo()


def is_hooked(library: str) -> bool:
    return _hooked is not None and library in _hooked and _hooked[library].active


def _hook_after_importing(module: str, library: str) -> None:
    from wrapt import register_post_import_hook

    if module not in _awaited:
        _awaited.add(module)
        register_post_import_hook(lambda _: _hook(library), module)


def _hook(library: str) -> None:
    if _hooked is None or sys.modules.get(library) is None:
        return
    patches = Patches()
    try:
        integration = import_module(f"{__name__}.{INTEGRATIONS[library]}")
        with _lock:
            if _hooked is not None and library not in _hooked and hasattr(integration, "hook"):
                _hooked[library] = patches
                integration.hook(patches)
    except TooOld as error:
        logger.warning("%s Only its model client is guarded, if that is `openai` or `anthropic`.", error)
    except Exception as error:
        patches.undo()
        report_fault(f"hooking {library}, which stays unguarded", error)
