"""A LangGraph workflow whose writer and reviewer never agree."""

from typing import TypedDict

from langgraph.graph import END, START, StateGraph
from langsmith import configure

import runguard

configure(enabled=False)  # no tracing: the example stays offline
runguard.install(agent="newsletter")


class State(TypedDict, total=False):
    draft: str
    objection: str


graph = StateGraph(State)
graph.add_node("write", lambda state: {"draft": "Our spring range has arrived."})
graph.add_node("review", lambda state: {"objection": "Make it more exciting."})
graph.add_edge(START, "write").add_edge("write", "review")
graph.add_conditional_edges("review", lambda state: "write" if state["objection"] else END)

try:
    graph.compile().invoke({})
except runguard.BreakerTripped as trip:
    print(trip)
    print("The last draft:", trip.partial["draft"])
