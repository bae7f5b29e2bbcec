"""A driver runs one integration's agent, with one tool, against the scripted model. The shared suite does the rest."""

import asyncio
from importlib import import_module

DRIVERS = {
    "openai_chat": "openai.Chat",
    "openai_responses": "openai.Responses",
    "anthropic": "anthropic.Messages",
    "semantic_kernel": "semantic_kernel.Agent",
    "watsonx": "watsonx.Chat",
    "langchain": "langchain.CreateAgent",
    "langgraph": "langchain.Graph",
    "openai_agents": "openai_agents.Agents",
    "pydantic_ai": "pydantic_ai.PydanticAI",
    "google_adk": "google_adk.Adk",
}
"""Imported only when a test needs them: frameworks are slow to import."""


def driver_class(name):
    module, _, attribute = DRIVERS[name].partition(".")
    return getattr(import_module(f"{__name__}.{module}"), attribute)


class Driver:
    modes = ("sync", "async", "stream", "astream")
    has_conversation_id = True
    """False where conversations are linked by their messages alone."""
    gates_tools = True
    """False where a tool is seen only once it has run."""
    reports_cache_writes = True
    explicit_steers = True
    """False where the extension point can watch and stop a run, but not change a request."""

    def __init__(self, url, search, explicit=False, mode="sync"):
        """`search(query: str) -> str` is the tool. `explicit` wires RunGuard in by the framework's extension point."""
        self.url, self.search, self.explicit = url, search, explicit
        self.is_async, self.streaming = mode in ("async", "astream"), "stream" in mode
        self.histories = {}
        self.set_up()

    def set_up(self):
        pass

    def ask(self, question, conversation=None):
        """The agent's answer. A later request in the same conversation has the earlier ones as its history."""
        return asyncio.run(self.arun(question, conversation)) if self.is_async else self.run(question, conversation)

    def run(self, question, conversation):
        raise NotImplementedError

    async def arun(self, question, conversation):
        raise NotImplementedError

    def history(self, conversation):
        return self.histories.setdefault(conversation, []) if conversation else []
