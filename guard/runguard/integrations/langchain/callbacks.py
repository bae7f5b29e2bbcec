"""Guards any graph or chain through LangChain's callbacks, with no patching. They can watch and stop, not steer."""

from contextlib import AbstractContextManager, nullcontext
from typing import Any
from uuid import UUID

from langchain_core.callbacks import BaseCallbackHandler

from runguard import integrations
from runguard.integrations.chat import Exchange
from runguard.integrations.langchain import tools
from runguard.integrations.langchain.dialect import WATCHED, ModelCallRefused
from runguard.integrations.langchain.graph_run import GraphRun
from runguard.integrations.langchain.models import provider_in
from runguard.integrations.runs import recast
from runguard.sdk.calls import ToolCall
from runguard.sdk.context import Inside, current_session
from runguard.sdk.errors import BreakerTripped, contained
from runguard.sdk.joining import join_tool
from runguard.sdk.sessions import Session


class RunGuardCallbacks(BaseCallbackHandler):
    """`graph.invoke(input, {"callbacks": [RunGuardCallbacks()]})`. One instance serves any number of runs."""

    raise_error = True
    run_inline = True

    def __init__(self) -> None:
        self._within: dict[UUID, GraphRun] = {}
        """For each running chain, the graph that it is part of."""
        self._graphs: dict[UUID, GraphRun] = {}
        self._nodes: dict[UUID, Session] = {}
        self._models: dict[UUID, Exchange] = {}
        self._tools: dict[UUID, ToolCall] = {}

    @property
    def ignore_chain(self) -> bool:
        """`install()` does all this, and steers too."""
        return integrations.is_hooked("langchain_core.language_models.chat_models")

    ignore_llm = ignore_chat_model = ignore_agent = ignore_chain

    @contained
    def on_chain_start(
        self, serialized: Any, inputs: Any, *, run_id: UUID, parent_run_id: UUID | None = None, **details: Any
    ) -> None:
        metadata, name = details.get("metadata") or {}, details.get("name")
        graph = self._within.get(parent_run_id) if parent_run_id else None
        if graph is None:
            graph = self._graphs[run_id] = GraphRun(name, inputs, metadata)
            graph.open()
        elif any(tag.startswith("graph:step:") for tag in details.get("tags") or ()):
            if parent_run_id not in self._graphs and parent_run_id is not None:  # only now is it known to be a graph
                with Inside(graph.session):
                    graph = self._within[parent_run_id] = self._graphs[parent_run_id] = GraphRun(None, inputs, metadata)
                    graph.open()
            graph.enter_node(name or "", metadata.get("langgraph_step"), inputs)
            self._nodes[run_id] = node = graph.session.branch()
            # The node may run in the caller's own context, where this must lapse.
            node.outer, node.framework_run = current_session(), graph
            Inside(node).__enter__()
        self._within[run_id] = graph

    @contained
    def on_chain_end(self, outputs: Any, *, run_id: UUID, **details: Any) -> None:
        graph = self._within.get(run_id)
        if graph is not None and run_id in self._nodes:
            graph.leave_node(outputs)
            graph.session.refused = self._nodes[run_id].refused or graph.session.refused
        if (graph := self._leave(run_id)) is not None:
            graph.finish(graph.last_words())

    @contained
    def on_chain_error(self, error: BaseException, *, run_id: UUID, **details: Any) -> None:
        if (graph := self._leave(run_id)) is not None:
            graph.close(None if tools.is_control_flow(error) else error)

    @contained
    def on_chat_model_start(
        self, serialized: Any, messages: list[Any], *, run_id: UUID, parent_run_id: UUID | None = None, **details: Any
    ) -> None:
        metadata, settings = details.get("metadata") or {}, details.get("invocation_params") or {}
        body = {"model": metadata.get("ls_model_name"), "messages": messages[0], "tools": settings.get("tools")}
        try:
            with self._inside(parent_run_id):
                exchange = Exchange.begin(WATCHED, body, provider_in(metadata))
        except BreakerTripped as trip:
            raise recast(trip, ModelCallRefused) from None
        if exchange is not None:
            self._models[run_id] = exchange
            exchange.call.enter()

    @contained
    def on_llm_end(self, response: Any, *, run_id: UUID, **details: Any) -> None:
        if (exchange := self._models.pop(run_id, None)) is not None:
            exchange.finish(response.generations[0][0].message)

    @contained
    def on_llm_error(self, error: BaseException, *, run_id: UUID, **details: Any) -> None:
        if (exchange := self._models.pop(run_id, None)) is not None:
            exchange.fail(error)

    @contained
    def on_tool_start(
        self, serialized: Any, input_str: str, *, run_id: UUID, parent_run_id: UUID | None = None, **details: Any
    ) -> None:
        arguments = input_str if details.get("inputs") is None else details["inputs"]
        with self._inside(parent_run_id):
            call = join_tool(__name__, serialized["name"], arguments)
        if call is not None:
            self._tools[run_id] = call
            call.enter()

    @contained
    def on_tool_end(self, output: Any, *, run_id: UUID, **details: Any) -> None:
        if (call := self._tools.pop(run_id, None)) is not None:
            tools.finish(call, output)

    @contained
    def on_tool_error(self, error: BaseException, *, run_id: UUID, **details: Any) -> None:
        if (call := self._tools.pop(run_id, None)) is not None:
            tools.fail(call, error)

    def _inside(self, parent: UUID | None) -> AbstractContextManager[None]:
        """A chain that is no graph has no node to make its session current."""
        graph, session = self._within.get(parent) if parent else None, current_session()
        return Inside(graph.session) if graph and not (session and session.driven) else nullcontext()

    def _leave(self, run_id: UUID) -> GraphRun | None:
        self._within.pop(run_id, None)
        if (node := self._nodes.pop(run_id, None)) is not None:
            node.ended = True
        return self._graphs.pop(run_id, None)
