"""Semantic Kernel: chat services, plugin calls, agents, group chats, orchestrations and processes."""

from typing import Any, TypeVar

T = TypeVar("T")


def guarded(target: T) -> T:
    """Guard a kernel, service, agent, `AgentGroupChat` or orchestration, with all that it holds, and return it.

    It adds filters to kernels, and overrides methods of these objects alone. Nothing is patched.
    """
    from runguard.integrations.semantic_kernel import kernels

    kinds = {kind.__name__ for kind in type(target).__mro__}
    subject: Any = target
    if "Kernel" in kinds:
        kernels.guard_kernel(subject)
    elif "ChatCompletionClientBase" in kinds:
        kernels.guard_service(subject)
    elif "ChatCompletionAgent" in kinds:
        from runguard.integrations.semantic_kernel import agents

        guarded(agents.AGENT.apply(subject).kernel)
    elif "AgentGroupChat" in kinds:
        from runguard.integrations.semantic_kernel import group_chats

        for agent in group_chats.CHAT.apply(subject).agents:
            guarded(agent)
    elif "OrchestrationBase" in kinds:
        from runguard.integrations.semantic_kernel import orchestrations

        for agent in orchestrations.ORCHESTRATION.apply(subject)._members:
            guarded(agent)
    else:
        raise TypeError(f"Cannot guard a {type(target).__name__}: it makes no chat completion calls of its own.")
    return target


async def start_process(process: Any, kernel: Any, initial_event: Any, **options: Any) -> Any:
    """Semantic Kernel's `start`, guarded, with nothing patched."""
    from semantic_kernel.processes.local_runtime.local_kernel_process import start

    from runguard.integrations.semantic_kernel.processes import run_process

    return await run_process(start, None, (process, guarded(kernel), initial_event), options)
