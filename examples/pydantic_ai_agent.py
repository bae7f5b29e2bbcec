"""A Pydantic AI agent."""

from offline_model import serve
from pydantic_ai import Agent
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider

import runguard

runguard.install(agent="support")


def search(query: str) -> str:
    """Search the help centre."""
    return "No results."


agent = Agent(OpenAIChatModel("gpt-4o", provider=OpenAIProvider(base_url=serve(), api_key="offline")), tools=[search])

try:
    agent.run_sync("Can I get a refund?")
except runguard.BreakerTripped as trip:
    print(trip)
