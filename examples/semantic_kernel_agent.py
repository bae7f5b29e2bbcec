"""A Semantic Kernel agent with one plugin."""

import asyncio

from offline_model import serve
from openai import AsyncOpenAI
from semantic_kernel.agents import ChatCompletionAgent
from semantic_kernel.connectors.ai import FunctionChoiceBehavior
from semantic_kernel.connectors.ai.open_ai import OpenAIChatCompletion
from semantic_kernel.functions import kernel_function

import runguard

runguard.install(agent="support")


class HelpCentre:
    @kernel_function
    def search(self, query: str) -> str:
        """Search the help centre."""
        return "No results."


agent = ChatCompletionAgent(
    name="support",
    service=OpenAIChatCompletion("gpt-4o", async_client=AsyncOpenAI(base_url=serve(), api_key="offline")),
    plugins=[HelpCentre()],
    function_choice_behavior=FunctionChoiceBehavior.Auto(maximum_auto_invoke_attempts=100),
)

try:
    asyncio.run(agent.get_response("Can I get a refund?"))
except runguard.BreakerTripped as trip:
    print(trip)
