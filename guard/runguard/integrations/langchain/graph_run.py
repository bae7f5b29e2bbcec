"""One invocation of a graph: its session, its user turn, and its nodes as a workflow's steps."""

import threading
from typing import Any

from langchain_core.messages import convert_to_messages

from runguard.integrations.chat.links import Keys, continued_run
from runguard.integrations.chat.request import Request
from runguard.integrations.langchain.dialect import LANGCHAIN, messages_in, said_in
from runguard.integrations.runs import AgentRun
from runguard.messages.content import field, first_field
from runguard.sdk.errors import BreakerTripped, contained
from runguard.values import text_of

START = "__start__"
UNNAMED = ("LangGraph", "RunnableSequence")
NODES_BEFORE_CLOSING = 8
"""How many nodes a stopped graph may pass on its way to the model that gives the closing answer."""


class GraphRun(AgentRun):
    def __init__(self, name: str | None, input: Any, metadata: dict[str, Any]) -> None:
        super().__init__(conversation_of(input, metadata), None if name in UNNAMED else name, turn_in(input))
        # `create_agent` circles between its model and its tools, which are judged themselves.
        self._is_workflow = metadata.get("ls_integration") != "langchain_create_agent"
        self._lock = threading.Lock()
        self._step: object = None
        self._node = START
        self._visited: set[str] = set()
        self._updates: list[Any] = []
        self._passes = 0

    @contained
    def enter_node(self, node: str, step: object, state: Any) -> None:
        """Nodes that run side by side, such as a fan-out's, are one step of the workflow."""
        with self._lock:
            if node == START or step == self._step or not self._is_workflow:
                return
            sender, self._node, self._step = self._node, node, step
            updates, self._updates = self._updates, []
            is_back = node in self._visited
            self._visited.add(node)
        try:
            # Many runs of one subgraph take the same path without circling.
            if is_back or self.outermost:
                self.session.handoff(node, _text_in(updates), via="process", agent=sender)
        except BreakerTripped as trip:
            messages, self._passes = messages_in(state), self._passes + 1
            # The node may be the one that answers the model's tool calls, which must not stay open.
            goes_on = self.session.owes_closing or (messages and field(messages[-1], "tool_calls"))
            trip.partial = messages or state
            if not goes_on or self._passes > NODES_BEFORE_CLOSING:
                raise

    def leave_node(self, update: Any) -> None:
        with self._lock:
            self._updates = [*self._updates, update] if self._is_workflow else [update]

    @contained
    def last_words(self) -> str | None:
        return _text_in(self._updates) if self.nested else None


def conversation_of(input: Any, metadata: dict[str, Any]) -> object:
    """The thread or, for a program that passes the history in again, the session that it comes from."""

    def keys() -> Keys | None:
        messages = messages_in(input) or []
        try:
            return Request(LANGCHAIN, {"messages": convert_to_messages(messages)}, in_framework=True).keys()
        except (ValueError, NotImplementedError):  # the graph's own kind of message
            return None

    return metadata.get("thread_id") or continued_run(keys)


@contained
def turn_in(input: Any) -> str | None:
    """None for a resume, unless it brings a sentence: a program that approves each call is no person."""
    if input is None or hasattr(input, "resume"):
        answer = field(input, "resume")
        return answer if isinstance(answer, str) and " " in answer.strip() else None
    messages = messages_in(input)
    return said_in(messages[-1]) if messages else text_of(input)


def _text_in(updates: list[Any]) -> str | None:
    """Messages count by their text alone: their ids are new each time."""
    texts = []
    for update in updates:
        for part in update if isinstance(update, list) and hasattr(update[0] if update else 0, "goto") else [update]:
            values = first_field(part, "update") if hasattr(part, "goto") else part
            if isinstance(values, dict):
                messages = messages_in(values) or []
                texts += [said_in(message) for message in messages[-1:]]
                values = {name: value for name, value in values.items() if name != "messages"}
            if values:
                texts.append(text_of(values))
    return "\n".join(filter(None, texts)) or None
