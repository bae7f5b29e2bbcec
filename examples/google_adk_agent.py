"""An agent of Google's Agent Development Kit."""

import asyncio

from google.adk.agents import LlmAgent
from google.adk.models import Gemini
from google.adk.runners import InMemoryRunner
from offline_model import serve

import runguard

runguard.install(agent="support")


def search(query: str) -> str:
    """Search the help centre."""
    return "No results."


model = Gemini(model="gemini-2.5-flash", base_url=serve(), client_kwargs={"api_key": "offline", "vertexai": False})
runner = InMemoryRunner(LlmAgent(name="support", model=model, tools=[search]))

try:
    asyncio.run(runner.run_debug("Can I get a refund?", quiet=True))
except runguard.BreakerTripped as trip:
    print(trip)
