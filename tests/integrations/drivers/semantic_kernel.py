from semantic_kernel.agents import ChatCompletionAgent, ChatHistoryAgentThread
from semantic_kernel.connectors.ai import FunctionChoiceBehavior
from semantic_kernel.connectors.ai.open_ai import OpenAIChatCompletion
from semantic_kernel.functions import KernelPlugin, kernel_function

from runguard.integrations.semantic_kernel import guarded
from tests.integrations.drivers import Driver
from tests.integrations.drivers.openai import client_for


def service_for(url):
    return OpenAIChatCompletion("gpt-4o", async_client=client_for(url, is_async=True))


def agent_for(url, name="support", tool=None, **options):
    @kernel_function
    def search(query: str) -> str:
        """Search the records."""
        return tool(query)

    return ChatCompletionAgent(
        name=name,
        description=f"The {name}.",
        service=service_for(url),
        plugins=[KernelPlugin(name="records", functions=[search])] if tool else None,
        function_choice_behavior=FunctionChoiceBehavior.Auto(maximum_auto_invoke_attempts=100),
        **options,
    )


class Agent(Driver):
    modes = ("async", "astream")

    def set_up(self):
        self.agent = agent_for(self.url, tool=self.search)
        if self.explicit:
            guarded(self.agent)

    async def arun(self, question, conversation):
        thread = conversation and self.histories.setdefault(
            conversation, ChatHistoryAgentThread(thread_id=conversation)
        )
        if not self.streaming:
            return str(await self.agent.get_response(question, thread=thread))
        return "".join([str(item) async for item in self.agent.invoke_stream(question, thread=thread)])
