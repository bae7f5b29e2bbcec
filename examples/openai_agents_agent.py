"""An agent of the OpenAI Agents SDK."""

from agents import Agent, OpenAIChatCompletionsModel, Runner, function_tool, set_tracing_disabled
from offline_model import serve
from openai import AsyncOpenAI

import runguard

set_tracing_disabled(True)  # the example stays offline
runguard.install(agent="support")


@function_tool
def search(query: str) -> str:
    """Search the help centre."""
    return "No results."


model = OpenAIChatCompletionsModel("gpt-4o", AsyncOpenAI(base_url=serve(), api_key="offline"))

try:
    Runner.run_sync(Agent("Support", model=model, tools=[search]), "Can I get a refund?", max_turns=100)
except runguard.BreakerTripped as trip:
    print(trip)
