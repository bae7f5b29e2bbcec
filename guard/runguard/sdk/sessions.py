"""The handle through which a program, or an integration, reports what one agent of a session does."""

from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from copy import copy
from typing import Any, TypeVar

from msgspec.structs import replace

from runguard.engine.events import Allowance, Attempt
from runguard.engine.steps import Step, Via
from runguard.engine.totals import Totals
from runguard.recorder import attempt_at
from runguard.sdk.calls import LAST_REPLY, Call, ModelCall, ToolCall
from runguard.sdk.compaction import compacted
from runguard.sdk.context import Inside, enclosing_call
from runguard.sdk.errors import BreakerTripped
from runguard.sdk.layers import note_tool_reported
from runguard.sdk.run import Run
from runguard.steering import closing_message
from runguard.values import name_of

DEPTH_HEADER = "X-RG-Agent-Depth"
PARENT_HEADER = "X-RG-Parent-Session"
TASKS_REMEMBERED = 64
QUOTED_CHARS = 40
"""A person may well use the words of a shorter reply by chance."""

Message = TypeVar("Message")


class Session:
    """Every method may raise `BreakerTripped`, except those that only record. Safe to share between threads.

    `fields` are those of `runguard.engine.steps.Step`; `agent=` names the speaker where it is not this one.
    """

    def __init__(self, run: Run, agent: str, depth: int = 0, allowances: tuple[Allowance, ...] = ()) -> None:
        self.run = run
        self.agent = agent
        """Who is acting now."""
        self.depth = depth
        self.outer: Session | None = None
        """The handle that is current again once this one has ended."""
        self.ended = False
        self.hears_user = True
        """Whether integrations report user turns: not where the program does, nor to a sub-agent."""
        self.driven = False
        """A framework is running this agent, so another agent run inside it is a sub-agent."""
        self.has_chatted = False
        """A bare client has been called. A new prompt after that is the program's doing, not a user turn."""
        self.last_model_call: Step | None = None
        """The latest that an integration reported, and `model` has not."""
        self.unscoped: list[Call] = []
        """Running calls that were begun in a callback whose context does not reach them."""
        self.framework_run: Any = None
        """What the integration that drives this agent keeps about its run."""
        self.history_read: Any = None
        """What an integration has read of that run's messages."""
        self.refused: BreakerTripped | None = None
        """Why the latest attempt did not run. A framework may have swallowed it."""
        self.has_new_task = False
        """For its next model call; see `ModelCall`."""
        self._answers_to_a_tool = False
        self._allowances = allowances
        self._model_admitted = False

    @property
    def id(self) -> str:
        return self.run.id

    @property
    def cost_usd(self) -> float:
        return self.run.recorder.state.breaker.totals.cost_usd

    @property
    def trip(self) -> BreakerTripped | None:
        """The stop that is latched, if one is."""
        verdict = self.run.refusal()
        return None if verdict is None else self.run.tripped(verdict)

    @property
    def may_close(self) -> bool:
        """Would a stop end in a closing answer here? That is for the agent that faces the user, not for a tool's."""
        return self.run.config.on_stop == "answer" and not self._answers_to_a_tool and enclosing_call() is None

    @property
    def owes_closing(self) -> bool:
        return self.may_close and self.run.recorder.state.breaker.owes_closing()

    def user(self, text: str | None = None) -> None:
        """A person spoke. That clears the evidence of a loop; it clears no cap."""
        self.hears_user = False
        self.record(Step(type="user", text=text))

    def model(self, model: str | None = None, **fields: Any) -> None:
        """A model call has finished. It is recorded even where it should have been refused: it was paid for."""
        step = self._own(Step(type="model", model=model, **fields))
        reported, self.last_model_call = self.last_model_call, None
        if reported is not None and step.output_tokens in (None, reported.output_tokens):
            return  # the same call, which a hooked client has reported
        admitted, self._model_admitted = self._model_admitted, False
        (self.record if admitted else self._admit_and_record)(step)

    def tool(self, name: str, args: Any = None, result: Any = None, **fields: Any) -> None:
        """A tool call that `@runguard.tool` could not wrap has finished."""
        self._admit_and_record(self._own(Step(type="tool", name=name, args=args, result=result, **fields)))

    def handoff(self, to: str, text: str | None = None, *, via: Via = "transfer", **fields: Any) -> None:
        """Control is about to pass to another agent or, with `via="process"`, to a workflow's next step."""
        step = self._own(Step(type="handoff", to=to, text=text, via=via, **fields))
        self._admit(attempt_at(step))
        self.record(step)
        if via != "process":
            self.agent, self.depth = name_of(to), step.depth or 0

    def steering(self) -> str | None:
        """Call before each model call of a loop written by hand: the message to add for the model, or None."""
        self.admit_model()
        with self.run.lock:
            return self.run.recorder.take_steering(self.depth)

    def admit_model(self) -> None:
        """Ask now for the next model call, which is then not asked for again."""
        if not self._model_admitted or self.run.refusal() is not None:
            self._model_admitted = False
            self._admit(attempt_at(self._own(Step(type="model"))))
            self._model_admitted = True

    def compact(
        self,
        messages: list[Message],
        as_message: Callable[[str], Any] = lambda text: {"role": "user", "content": text},
        keep: int = 1,
    ) -> list[Message]:
        """The messages to send: once the prompt compounds, all after the first `keep` give way to a summary."""
        return compacted(self.run, self.agent, messages, as_message, keep) or messages

    def headers(self) -> dict[str, str]:
        """For a request to an agent in another service, which passes them to `session(headers=...)`."""
        from urllib.parse import quote

        return {DEPTH_HEADER: str(self.depth + 1), PARENT_HEADER: quote(self.id)}

    def begin_tool(self, name: str, args: Any = None, *, layer: str = "", **fields: Any) -> ToolCall:
        """A tool is about to run. `layer` names the integration that reports it."""
        step = self._own(Step(type="tool", name=name, args=args, **fields))
        note_tool_reported(self.run, name, args)
        self._admit(attempt_at(step))
        return ToolCall(self, step, layer)

    def withdraw(self, step: Step) -> None:
        """Take back a tool call that `begin_tool` let through."""
        self._admit(replace(attempt_at(step), withdrawn=True))

    def begin_model(self, model: str | None = None, *, steerable: bool = True, **fields: Any) -> ModelCall:
        """A model is about to be called. If `steerable`, add the call's `steering` and honour its `closing`."""
        run, step = self.run, self._own(Step(type="model", model=model, **fields))
        call = ModelCall(self, step)
        call.has_new_task, self.has_new_task = self.has_new_task, False
        admitted, self._model_admitted = self._model_admitted, False
        try:
            if not admitted or run.refusal() is not None:
                self._admit(attempt_at(step))
        except BreakerTripped as trip:
            if not steerable or not self.owes_closing:
                raise
            self._admit(replace(attempt_at(step), closing=True))
            call.closing, call.steering = True, closing_message(trip.verdict)
        if steerable:
            # A graph's nodes may be all the agents it has, so they take what is meant for it.
            depth = 0 if self.driven and not self._answers_to_a_tool else step.depth or 0
            with run.lock:
                steering = run.recorder.take_steering(depth)
            call.steering = call.steering or steering
        return call

    def is_new_task(self, prompt: object) -> bool:
        """Note a prompt that opens a conversation of its own, with no user turn. False if the session had it before."""
        with self.run.lock:
            tasks = self.run.notes.setdefault("tasks", deque(maxlen=TASKS_REMEMBERED))
            is_new = hash(prompt) not in tasks
            tasks.append(hash(prompt))
        return is_new

    def is_relayed(self, text: str, in_another_conversation: bool = False) -> bool:
        """Is the program passing on what a model has just said? That is no user turn."""
        speaker, reply = self.run.notes.get(LAST_REPLY, (None, ""))
        if len(reply) >= QUOTED_CHARS:
            return reply in text
        return bool(reply) and reply == text.strip() and (in_another_conversation or speaker != self.agent)

    def branch(self, agent: str | None = None) -> "Session":
        """A handle at the same depth for a framework's run, whose handoffs leave this one as it is."""
        branch = Session(self.run, name_of(agent or self.agent), self.depth, self._allowances)
        branch.outer, branch.hears_user, branch.driven = self, False, True
        branch._answers_to_a_tool = self._answers_to_a_tool
        return branch

    def begin_subagent(self, agent: str, text: str | None = None, caps: dict[str, Any] | None = None) -> "Session":
        """The handle of an agent one level deeper. End it with `end_subagent`."""
        own = (Allowance(caps, Totals()),) if caps else ()
        child = Session(self.run, self.agent, self.depth, self._allowances + own)
        child.outer, child.hears_user = self, False
        child._answers_to_a_tool = self._answers_to_a_tool or enclosing_call() is not None or bool(self.unscoped)
        child.handoff(agent, text, via="call", depth=self.depth + 1)
        return child

    def end_subagent(self, child: "Session", answer: Any = None, ok: bool = True) -> None:
        child.ended = True
        self.record(
            Step(type="handoff", via="return", agent=child.agent, to=self.agent, depth=self.depth, text=answer, ok=ok)
        )

    def report(self, step: Step) -> None:
        """Record a step that has already run elsewhere. A cap that it broke refuses the next call."""
        with suppress(BreakerTripped):
            self._admit_and_record(self._own(step))

    def record(self, step: Step) -> None:
        """Record a finished step. A stop that it causes is raised by the next call."""
        reading = self.run.observe(step)
        if reading is not None and self._allowances:
            with self.run.lock:
                for allowance in self._allowances:
                    allowance.used.finish(reading)

    @contextmanager
    def as_current(self) -> Iterator["Session"]:
        """Make this the session that `@runguard.tool` and the integrations join."""
        with Inside(self):
            yield self

    def _own(self, step: Step) -> Step:
        """The step, as this agent's unless it names another."""
        if step.agent is None:
            step.agent = self.agent
        if step.depth is None:
            step.depth = self.depth
        return step

    def _admit_and_record(self, step: Step) -> None:
        if step.type == "tool":
            note_tool_reported(self.run, step.name or "", step.args)
        try:
            self._admit(attempt_at(step))
        finally:
            self.record(step)

    def _admit(self, attempt: Attempt) -> None:
        if self._allowances:
            attempt.within = [Allowance(own.caps, _frozen(own.used)) for own in self._allowances]
        verdict = self.run.admit(attempt)
        self.refused = None if verdict is None else self.run.tripped(verdict)
        if self.refused is not None:
            raise self.refused
        for allowance in self._allowances:
            allowance.used.start(attempt)


def _frozen(used: Totals) -> Totals:
    """A copy for the journal, which is encoded later."""
    return replace(used, model_calls=copy(used.model_calls), tool_calls=copy(used.tool_calls))
