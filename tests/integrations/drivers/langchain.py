import httpx2
from langchain.agents import create_agent
from langchain_core.tools import tool
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition

from runguard.integrations.langchain import RunGuardCallbacks, RunGuardMiddleware
from tests.integrations.drivers import Driver
from tests.integrations.drivers.clients import NO_CERTIFICATES


def chat_model(url, **options):
    return ChatOpenAI(
        model="gpt-4o",
        base_url=f"{url}/v1",
        api_key="none",
        max_retries=0,
        stream_usage=True,
        http_client=httpx2.Client(verify=NO_CERTIFICATES),
        http_async_client=httpx2.AsyncClient(verify=NO_CERTIFICATES),
        **options,
    )


def react_graph(model, tools, is_async=False, **tool_options):
    """The usual agent, built by hand."""
    model = model.bind_tools(tools)

    def think(state):
        return {"messages": [model.invoke(state["messages"])]}

    async def athink(state):
        return {"messages": [await model.ainvoke(state["messages"])]}

    graph = StateGraph(MessagesState)
    graph.add_node("think", athink if is_async else think).add_node("tools", ToolNode(tools, **tool_options))
    return graph.add_edge(START, "think").add_conditional_edges("think", tools_condition).add_edge("tools", "think")


class CreateAgent(Driver):
    def set_up(self):
        self.agents = {saved: self.agent(InMemorySaver() if saved else None) for saved in (False, True)}

    def agent(self, checkpointer):
        middleware = [RunGuardMiddleware()] if self.explicit else []
        return create_agent(chat_model(self.url), [tool(self.search)], middleware=middleware, checkpointer=checkpointer)

    def request(self, question, conversation):
        config = {"configurable": {"thread_id": conversation}} if conversation else None
        return self.agents[bool(conversation)], ({"messages": [("user", question)]}, config)

    def run(self, question, conversation):
        agent, request = self.request(question, conversation)
        if not self.streaming:
            return agent.invoke(*request)["messages"][-1].text
        return "".join(
            chunk.text for chunk, _ in agent.stream(*request, stream_mode="messages") if chunk.type != "tool"
        )

    async def arun(self, question, conversation):
        agent, request = self.request(question, conversation)
        if not self.streaming:
            return (await agent.ainvoke(*request))["messages"][-1].text
        chunks = agent.astream(*request, stream_mode="messages")
        return "".join([chunk.text async for chunk, _ in chunks if chunk.type != "tool"])


class Graph(CreateAgent):
    explicit_steers = False

    def agent(self, checkpointer):
        graph = react_graph(chat_model(self.url), [tool(self.search)], self.is_async, handle_tool_errors=True)
        return graph.compile(checkpointer).with_config(callbacks=[RunGuardCallbacks()] if self.explicit else [])
