"""A LangChain agent. Its thread is the session."""

from langchain.agents import create_agent
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver
from langsmith import configure
from offline_model import serve

import runguard

configure(enabled=False)  # no tracing: the example stays offline
runguard.install(agent="support")


def search(query: str) -> str:
    """Search the help centre."""
    return "No results."


model = ChatOpenAI(model="gpt-4o", base_url=serve(), api_key="offline")
agent = create_agent(model, [search], checkpointer=InMemorySaver())

try:
    agent.invoke({"messages": "Can I get a refund?"}, {"configurable": {"thread_id": "ticket-7"}})
except runguard.BreakerTripped as trip:
    print(trip)
    print(f"{trip.session_id} got as far as {len(trip.partial)} messages.")
