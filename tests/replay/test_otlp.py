import base64

from runguard.config import Layers
from runguard.otlp.json_encoding import spans_in_json
from runguard.otlp.timeline import timeline
from runguard.otlp.trace import Trace
from runguard.replay.judge import judge
from runguard.replay.run import Run
from tests.support.spans import agent, chat, export, span, tool


def traces_of(*exports):
    spans = [span for request in exports for span in spans_in_json(request)]
    return [Trace(span for span in spans if span.trace == id) for id in {span.trace for span in spans}]


def steps(*spans):
    return [moment.step for moment in timeline(traces_of(export(list(spans))))]


def said(role, *parts):
    return {"role": role, "parts": [{"type": "text", "content": p} if isinstance(p, str) else p for p in parts]}


ASKED = [said("user", "Weather?")]
CALLED = [said("assistant", {"type": "tool_call", "id": "c1", "name": "weather", "arguments": {"city": "Oslo"}})]
ANSWERED = [said("tool", {"type": "tool_call_response", "id": "c1", "response": "Rain."})]


def test_usage_that_parents_repeat_counts_once():
    totals = {"gen_ai__usage__input_tokens": 300}
    found = steps(
        agent(1, "a", end=9, **totals),
        chat(2, parent=1, end=2),
        chat(3, parent=2, start=1),
        chat(4, 200, parent=1, start=3),
    )
    assert [step.input_tokens for step in found] == [100, 200]


def test_usage_that_only_a_parent_knows_still_counts():
    assert [step.input_tokens for step in steps(chat(1, end=2), chat(2, tokens=None, parent=1, start=1))] == [100]
    assert [step.input_tokens for step in steps(agent(1, "hosted", gen_ai__usage__input_tokens=300))] == [300]


def test_two_instrumentations_side_by_side_count_once_and_parallel_calls_twice():
    outer, inner = chat(2, parent=1, end=3), chat(3, parent=1, start=1)
    assert len(timeline(traces_of(export([outer], scope="framework"), export([inner], scope="client")))) == 1
    assert len(steps(outer, inner)) == 2


def test_tool_calls_are_read_from_the_prompts_unless_they_have_spans():
    first = chat(2, parent=1, gen_ai__input__messages=ASKED, gen_ai__output__messages=CALLED)
    second = chat(4, parent=1, start=2, gen_ai__input__messages=ASKED + CALLED + ANSWERED)
    found = steps(first, second)
    assert [step.type for step in found] == ["user", "model", "tool", "model"]
    assert (found[2].name, found[2].args, found[2].result) == ("weather", {"city": "Oslo"}, "Rain.")
    traced = steps(first, tool(3, parent=1, start=1, gen_ai__tool__call__id="c1"), second)
    assert [step.name for step in traced if step.type == "tool"] == ["search"]


def test_a_retried_call_repeats_no_tool_result_or_turn():
    prompt = {"gen_ai__input__messages": ASKED + CALLED + ANSWERED}
    found = steps(chat(1, None, error="overloaded", **prompt), chat(1, trace=2, start=1, **prompt))
    assert [(step.type, step.ok) for step in found] == [("tool", True), ("model", False), ("model", True)]


def test_openinference_attributes():
    model = {
        "openinference__span__kind": "LLM",
        "llm__model_name": "claude",
        "llm__token_count__prompt": 50,
        "llm__token_count__prompt_details__cache_write": 30,
        "llm__output_messages__0__message__contents__0__message_content__type": "text",
        "llm__output_messages__0__message__contents__0__message_content__text": "Looking.",
    }
    call = {"openinference__span__kind": "TOOL", "tool__name": "read", "input__value": {"path": "a"}}
    root = span(1, end=3, input__value="Read a.", session__id="chat-1")
    user, reply, read = steps(root, span(2, 1, **model), span(3, 1, start=1, error="No such file", **call))
    assert (user.text, reply.text, reply.input_tokens, reply.cache_write_tokens) == ("Read a.", "Looking.", 50, 30)
    assert (read.args, read.result, read.ok) == ({"path": "a"}, "No such file", False)
    assert traces_of(export([root]))[0].session() == ("shop", "chat-1")


def handoffs(*spans):
    return [(step.agent, step.via, step.to, step.depth) for step in steps(*spans) if step.type == "handoff"]


def test_an_agent_under_one_that_thinks_is_a_sub_agent():
    found = handoffs(
        agent(1, "boss", end=9),
        chat(2, parent=1),
        tool(3, parent=1, start=1, end=5),
        agent(4, "expert", parent=3, start=2),
    )
    assert found == [("boss", "call", "expert", 1), ("expert", "return", "boss", 0)]


def test_agents_side_by_side_hand_the_task_on():
    ring = [agent(2 + at, name, parent=1, start=at) for at, name in enumerate("aba")]
    assert handoffs(span(1, end=9), *ring) == [("a", "transfer", "b", 0), ("b", "transfer", "a", 0)]


def test_ids_may_be_base64_and_a_cut_off_prompt_or_a_cycle_breaks_nothing():
    encoded = chat(2, gen_ai__input__messages='[{"role": "us') | {
        "traceId": base64.b64encode(b"\0" * 15 + b"\1").decode()
    }
    (trace,) = traces_of(export([encoded, span(3, parent=4), span(4, parent=3)]))
    assert [moment.step.type for moment in timeline([trace])] == ["model"]


def test_a_model_span_that_stays_open_over_its_tools_and_sub_agents_comes_first_and_counts():
    inside = tool(3, parent=2, start=1), agent(4, "expert", parent=2, start=2, end=4), chat(5, 200, parent=4, start=3)
    found = steps(agent(1, "boss", end=9), chat(2, parent=1, end=8), *inside)
    assert [step.input_tokens or step.type for step in found] == [100, "tool", "handoff", 200, "handoff"]


def bare_tool(number, **details):
    return span(number, gen_ai__operation__name="execute_tool", gen_ai__tool__name="weather", **details)


def test_a_tool_span_without_content_takes_it_from_the_next_prompt():
    prompt = ASKED + CALLED + ANSWERED
    call, _ = steps(bare_tool(2, gen_ai__tool__call__id="c1"), chat(3, start=1, gen_ai__input__messages=prompt))
    assert (call.args, call.result) == ({"city": "Oslo"}, "Rain.")


def test_calls_whose_content_was_not_captured_are_no_loop():
    spans = [
        make(2 + 2 * n + late, start=2 * n + late) for n in range(40) for late, make in enumerate((chat, bare_tool))
    ]
    assert judge(Run("r", steps(*spans), "a"), Layers(), 0, whole=False).verdicts == []
