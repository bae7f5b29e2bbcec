"""Puts the filters on kernels, and the gate on their chat services."""

from functools import partial
from typing import Any

from runguard.integrations.overrides import Overrides, unless_overridden
from runguard.integrations.patches import Patches, Wrapper
from runguard.integrations.semantic_kernel import services
from runguard.integrations.semantic_kernel.filters import step_filter, tool_filter
from runguard.integrations.semantic_kernel.runs import unwrap, watching
from runguard.sdk.wrapping import Watch

FILTERS = {"auto_function_invocation": tool_filter, "function_invocation": step_filter}
COMPLETIONS = {
    "get_chat_message_contents": watching(services.watch_completion, streams=False),
    "get_streaming_chat_message_contents": watching(services.watch_completion, streams=True),
}
GATES = {
    "_inner_get_chat_message_contents": services.complete,
    "_inner_get_streaming_chat_message_contents": services.stream,
}


class _Unwrapping(Watch):
    def raised(self, error: BaseException) -> None:
        unwrap(error)


SERVICE = Overrides(**COMPLETIONS, **GATES)
KERNEL = Overrides(invoke=watching(lambda *call: _Unwrapping(), streams=False))


def guard_kernel(kernel: Any) -> None:
    from semantic_kernel.connectors.ai.chat_completion_client_base import ChatCompletionClientBase

    for kind, ours in FILTERS.items():
        if not _has(kernel, kind):
            kernel.add_filter(kind, ours)
    for service in KERNEL.apply(kernel).services.values():
        if isinstance(service, ChatCompletionClientBase):
            SERVICE.apply(service)


def hook(patches: Patches) -> None:
    from semantic_kernel import Kernel
    from semantic_kernel.connectors.ai.chat_completion_client_base import ChatCompletionClientBase
    from semantic_kernel.filters.kernel_filters_extension import KernelFilterExtension

    gated: set[type] = set()

    def gating(completion: Wrapper, wrapped: Any, service: Any, args: Any, kwargs: Any) -> Any:
        """Each connector defines the inner methods itself, and may be imported at any time."""
        for kind in type(service).__mro__:
            if kind not in gated:
                gated.add(kind)
                for name in GATES.keys() & vars(kind):
                    patches.wrap(kind, name, unless_overridden(GATES[name]))
        return completion(wrapped, service, args, kwargs)

    for name, wrapper in COMPLETIONS.items():
        patches.wrap(ChatCompletionClientBase, name, unless_overridden(partial(gating, wrapper)))
    patches.wrap(KernelFilterExtension, "construct_call_stack", _with_our_filter)
    KERNEL.hook(patches, Kernel)


def _with_our_filter(wrapped: Any, kernel: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    stack, kind = wrapped(*args, **kwargs), args[0] if args else kwargs["filter_type"]
    kind = getattr(kind, "value", kind)
    return partial(FILTERS[kind], next=stack) if kind in FILTERS and not _has(kernel, kind) else stack


def _has(kernel: Any, kind: str) -> bool:
    return any(each is FILTERS[kind] for _, each in getattr(kernel, f"{kind}_filters"))
