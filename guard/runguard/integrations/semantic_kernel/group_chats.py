"""`AgentGroupChat`: the chat is the session, and its agents are speakers."""

from typing import Any

from runguard.integrations.overrides import Overrides
from runguard.integrations.patches import Patches
from runguard.integrations.runs import AgentRun
from runguard.integrations.semantic_kernel.runs import RunWatch, conversation_of, teams, user_text, watching


def _watch(chat: Any, args: object, kwargs: object) -> RunWatch:
    messages = chat.history.messages
    return RunWatch(AgentRun(conversation_of(chat, messages), None, user_text(messages), shared=False), teams)


CHAT = Overrides(invoke=watching(_watch, streams=True), invoke_stream=watching(_watch, streams=True))


def hook(patches: Patches) -> None:
    from semantic_kernel.agents.group_chat.agent_group_chat import AgentGroupChat

    CHAT.hook(patches, AgentGroupChat)
