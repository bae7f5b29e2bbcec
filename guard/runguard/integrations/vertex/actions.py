"""Turns the actions in a `QueryResult` into steps. It reads the raw protobuf, which v3 and v3beta1 mostly share."""

from typing import Any

from runguard.engine.steps import Step
from runguard.sdk.calls import ModelCall
from runguard.sdk.sessions import Session

MODEL = "dialogflow-cx"
DEEPEST = 64


class Trace:
    def __init__(
        self, session: Session, call: ModelCall, playbooks: list[str], elsewhere: set[tuple[str, str]]
    ) -> None:
        """`playbooks` is the conversation's stack. `elsewhere` are client-run tools, reported with their result."""
        self._session, self._call, self._playbooks, self._elsewhere = session, call, playbooks, elsewhere
        self._answers: dict[str, str] = {}
        self._input_tokens = self._output_tokens = 0
        self._used_a_tool = False

    def read(self, result: Any) -> None:
        # Trace blocks and generative info describe the same turn, so only one is read.
        blocks = [(_owner(block), block.actions) for block in getattr(result, "trace_blocks", ()) if block.actions]
        if not blocks and hasattr(result, "generative_info"):
            blocks = [("", result.generative_info.action_tracing_info.actions)]
        for owner, actions in blocks:
            for action in actions:
                if kind := action.WhichOneof("action"):
                    self._read_action(owner, kind, getattr(action, kind), _failure(action))
        signals = result.data_store_connection_signals
        if signals.rewritten_query and not self._used_a_tool:  # a flow's data store handler is no tool use
            found = [signals.answer, *(snippet.text for snippet in signals.search_snippets)]
            self._tool("data_store", {"query": signals.rewritten_query}, "\n".join(found))
        if not self._call.finished:
            self._decide(" ".join(text for message in result.response_messages for text in message.text.text))
        elif self._input_tokens or self._output_tokens:
            self._decide()
        while len(self._playbooks) > 1 and self._playbooks[-1] in self._answers:
            self._return()

    def _read_action(self, owner: str, kind: str, action: Any, failure: str) -> None:
        if kind == "llm_call":
            self._input_tokens += action.token_count.total_input_token_count
            self._output_tokens += action.token_count.total_output_token_count
        elif kind == "agent_utterance":
            self._enter(owner)
            self._decide(action.text)
        elif kind == "tool_use" and (action.tool, action.action) not in self._elsewhere:
            self._enter(owner)
            output = fields_of(action.output_action_parameters)
            self._tool(tool_name(action), fields_of(action.input_action_parameters), failure or output, not failure)
        elif kind in ("playbook_invocation", "flow_invocation", "playbook_transition", "flow_transition"):
            self._enter(owner)
            self._move(action, invoked=kind.endswith("invocation"))

    def _decide(self, text: str | None = None) -> None:
        """The model step behind an action. Without one each, a turn's calls would read as a parallel batch."""
        fields: dict[str, Any] = {"input_tokens": self._input_tokens, "output_tokens": self._output_tokens}
        fields |= self._place() | {"text": text}
        self._input_tokens = self._output_tokens = 0
        if self._call.finished:
            self._session.record(Step(type="model", model=MODEL, cost_usd=0, **fields))
        else:
            self._call.finish(**fields)

    def _tool(self, name: str, args: Any, result: Any, ok: bool = True) -> None:
        self._used_a_tool = True
        self._decide()
        self._session.report(Step(type="tool", name=name, args=args, result=result, ok=ok, **self._place()))

    def _move(self, action: Any, invoked: bool) -> None:
        self._decide()
        sender, target = self._place()["agent"], _name(action)
        if invoked and len(self._playbooks) < DEEPEST:
            self._playbooks.append(target)
        else:
            self._playbooks[-1] = target
        brief = action.playbook_input.preceding_conversation_summary if hasattr(action, "playbook_input") else None
        if hasattr(action, "playbook_output") and action.playbook_output.execution_summary:
            self._answers[target] = action.playbook_output.execution_summary
        step = Step(type="handoff", agent=sender, to=target, text=brief or None, depth=self._place()["depth"])
        step.via = "call" if invoked else "transfer"
        self._session.report(step)

    def _enter(self, owner: str) -> None:
        """An action of this playbook or flow follows: those that it had invoked have returned."""
        if owner in self._playbooks:
            while self._playbooks[-1] != owner:
                self._return()
        elif owner or not self._playbooks:
            self._playbooks[-1:] = [owner or self._session.agent]

    def _return(self) -> None:
        child = self._playbooks.pop()
        place, answer = self._place(), self._answers.pop(child, None)
        self._session.record(
            Step(type="handoff", via="return", agent=child, to=place["agent"], depth=place["depth"], text=answer)
        )

    def _place(self) -> dict[str, Any]:
        stack = self._playbooks or [self._session.agent]
        return {"agent": stack[-1], "depth": self._session.depth + len(stack) - 1}


def tool_name(use: Any) -> str:
    """A client-run call has no display name, so its action stands alone."""
    name = getattr(use, "display_name", "")
    return ".".join(dict.fromkeys(filter(None, (name, use.action)))) or str(use.tool).rpartition("/")[2]


def fields_of(struct: Any) -> dict[str, Any]:
    from google.protobuf.json_format import MessageToDict

    return dict(_with_integers(MessageToDict(struct)))


def _with_integers(value: Any) -> Any:
    """A `Struct` holds every number as a float, and its keys in no order."""
    if isinstance(value, dict):
        return {name: _with_integers(value[name]) for name in sorted(value)}
    if isinstance(value, list):
        return [_with_integers(item) for item in value]
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _owner(block: Any) -> str:
    kind = block.WhichOneof("trace_metadata")
    return _name(getattr(block, kind)) if kind in ("playbook_trace_metadata", "flow_trace_metadata") else ""


def _name(named: Any) -> str:
    path = named.playbook if hasattr(named, "playbook") else named.flow
    return str(getattr(named, "display_name", "") or path.rpartition("/")[2])


def _failure(action: Any) -> str:
    has_failed = hasattr(action, "status") and action.status.HasField("exception")
    return str(action.status.exception.error_message or "The action failed.") if has_failed else ""
