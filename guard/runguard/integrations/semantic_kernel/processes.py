"""Processes. A step's exception becomes an event, and the process returns normally, so a stop is raised afterwards."""

from typing import Any

from runguard.integrations.patches import Patches
from runguard.integrations.runs import AgentRun
from runguard.integrations.semantic_kernel.runs import directly_in, processes


async def run_process(wrapped: Any, instance: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    if directly_in(processes):  # a process that is a step of another
        return await wrapped(*args, **kwargs)
    async with AgentRun() as session:
        processes.add(session)
        result = await wrapped(*args, **kwargs)
        if trip := session.trip:
            trip.partial = instance or result
            raise trip
        return result


def hook(patches: Patches) -> None:
    from semantic_kernel.processes.local_runtime.local_process import LocalProcess

    patches.wrap(LocalProcess, "run_once", run_process)
