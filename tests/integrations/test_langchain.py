import asyncio
import contextlib
import gc
import operator
from typing import Annotated, TypedDict

import openai
import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware, ModelRetryMiddleware, ToolRetryMiddleware
from langchain_core.caches import InMemoryCache
from langchain_core.language_models import GenericFakeChatModel
from langchain_core.messages import HumanMessage, ToolMessage
from langchain_core.prompts import ChatPromptTemplate
from langchain_core.tools import InjectedToolCallId, tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import END, START, MessagesState, StateGraph
from langgraph.types import Command, Send, interrupt

import runguard
from runguard.integrations.langchain import RunGuardCallbacks, RunGuardMiddleware
from tests.integrations.drivers.langchain import chat_model, react_graph
from tests.integrations.scenarios import (
    HEALTHY,
    HEALTHY_STEPS,
    LAST_CALL,
    LOOP,
    STEERED_CALL,
    every_form,
    is_explicit,
    search,
    trips,
)
from tests.integrations.scripted_model import Reply, calling, forever
from tests.support.waiting import eventually

THREAD = {"configurable": {"thread_id": "thread-1"}}
SEARCH = tool(search)


def asking(question):
    return {"messages": [("user", question)]}


def agent_for(model, form, tools=(SEARCH,), middleware=(), **options):
    own = [RunGuardMiddleware()] if is_explicit(form) else []
    return create_agent(chat_model(model.url), tools, middleware=[*middleware, *own], **options)


def compiled(graph, form):
    return graph.compile().with_config(callbacks=[RunGuardCallbacks()] if is_explicit(form) else [])


@every_form
@pytest.mark.parametrize("retry_on", [{}, {"retry_on": (Exception,), "initial_delay": 0}])
def test_retry_middleware_does_not_swallow_the_stop(model, form, retry_on):
    script = model.script("Refund?", LOOP)
    agent = agent_for(model, form, middleware=[ModelRetryMiddleware(**retry_on), ToolRetryMiddleware(initial_delay=0)])

    with trips():
        agent.invoke(asking("Refund?"))

    assert len(script.requests) == LAST_CALL


def test_a_fallback_model_is_not_called_after_the_stop(model):
    runguard.install(max_turns=1)
    script, llm = model.script("Hi", [Reply("Hello!")] * 3), chat_model(model.url)

    with trips(), runguard.session():
        for _ in range(2):
            llm.with_fallbacks([llm]).invoke("Hi")

    assert len(script.requests) == 1


@every_form
def test_a_resume_continues_the_session_and_approving_forgives_no_loop(model, journal, form):
    script = model.script("Refund?", LOOP)
    approval = HumanInTheLoopMiddleware({"search": True})
    agent = agent_for(model, form, middleware=[approval], checkpointer=InMemorySaver())
    agent.invoke(asking("Refund?"), THREAD)

    with trips():
        for _ in range(20):
            agent.invoke(Command(resume={"decisions": [{"type": "approve"}]}), THREAD)

    assert list(journal.sessions) == ["thread-1"]
    assert (len(script.requests), script.steered()) == (LAST_CALL, [STEERED_CALL])
    assert journal.kinds() == ["user", *["model", "tool"] * LAST_CALL]


@every_form
def test_a_thread_goes_on_after_a_refused_tool_call(model, form):
    model.script("Refund?", LOOP)
    model.script("Never mind.", [Reply("Very well.")])
    agent = agent_for(model, form, checkpointer=InMemorySaver())
    with trips(), runguard.session(max_tool_calls=1):
        agent.invoke(asking("Refund?"), THREAD)

    assert agent.invoke(asking("Never mind."), THREAD)["messages"][-1].text == "Very well."


@every_form
def test_a_history_that_is_passed_in_again_continues_the_session(model, journal, form):
    model.script("Hi", [Reply("Hello!"), Reply("Yes.")])
    agent = agent_for(model, form, system_prompt="You work for a shop.")

    history = agent.invoke(asking("Hi"))["messages"]
    agent.invoke({"messages": [*history, ("user", "Open today?")]})

    assert [journal.kinds(session) for session in journal.sessions] == [["user", "model", "user", "model"]]


@every_form
def test_calls_to_a_tool_that_does_not_exist_are_failures(model, journal, form):
    script = model.script("Refund?", forever(calling("lookup", query="refund")))

    with trips():
        agent_for(model, form).invoke(asking("Refund?"))

    assert len(script.requests) < 12
    assert {(step.name, step.ok) for step in journal.steps("tool")} == {("lookup", False)}


@every_form
def test_an_agent_in_a_tool_is_a_sub_agent_and_cannot_nest_without_end(model, journal, form):
    @tool
    def delegate(task: str) -> str:
        """Hand the task to a colleague."""
        return agent.invoke(asking(task))["messages"][-1].text

    agent = agent_for(model, form, [delegate], name="worker")
    script = model.script("Do it.", forever(calling("delegate", task="Do it.")))

    with trips() as caught:
        agent.invoke(asking("Do it."))

    assert (caught.value.reason, len(script.requests)) == ("depth_exceeded", 6)
    assert [step.depth for step in journal.steps("model")] == [0, 1, 2, 3, 4, 5]
    assert len(journal.steps("user")) == len(journal.sessions) == 1


@every_form
def test_only_the_outermost_agent_gives_the_closing_answer(model, form):
    @tool
    def expert(task: str) -> str:
        """Ask the expert."""
        return inner.invoke(asking(task))["messages"][-1].text

    inner, outer = agent_for(model, form), agent_for(model, form, [expert])
    model.script("Help.", forever(calling("expert", task="Refund?")))
    asked = model.script("Refund?", LOOP)
    model.script("[RunGuard] This run was stopped", [Reply("I found nothing.")])

    with runguard.session(on_stop="answer"):
        assert outer.invoke(asking("Help."))["messages"][-1].text == "I found nothing."

    assert len(asked.requests) == LAST_CALL


class Work(TypedDict, total=False):
    verdict: str
    item: int
    done: Annotated[list, operator.add]


def circle(review, goes_on):
    graph = StateGraph(Work).add_node("draft", lambda state: {}).add_node("review", review)
    graph.add_edge(START, "draft").add_edge("draft", "review")
    return graph.add_conditional_edges("review", lambda state: "draft" if goes_on(state) else END)


@every_form
@pytest.mark.parametrize("is_async", [False, True])
def test_nodes_that_circle_with_nothing_new_are_stopped(journal, form, is_async):
    graph = compiled(circle(lambda state: {"verdict": "Not good enough, try again."}, lambda state: True), form)

    with trips() as caught:
        asyncio.run(graph.ainvoke({"item": 0})) if is_async else graph.invoke({"item": 0})

    assert caught.value.reason == "process_cycle"
    assert caught.value.partial["verdict"] == "Not good enough, try again."
    assert journal.handoffs()[1:3] == [("process", "draft", "review", 0), ("process", "review", "draft", 0)]
    assert len(journal.handoffs()) < 20


@every_form
def test_nodes_that_work_through_a_list_are_left_alone(journal, form):
    graph = compiled(circle(lambda state: {"item": state["item"] + 1}, lambda state: state["item"] < 100), form)

    assert graph.invoke({"item": 0})["item"] == 100
    assert journal.verdicts() == []


@every_form
def test_a_fan_out_over_one_subgraph_is_no_cycle(journal, form):
    checks = StateGraph(Work).add_sequence([("load", lambda state: {}), ("check", lambda state: {"done": ["ok"]})])
    checks = checks.add_edge(START, "load").compile()
    graph = StateGraph(Work).add_node("each", lambda state: {"done": checks.invoke(state)["done"]})
    graph.add_conditional_edges(START, lambda state: [Send("each", {"item": item}) for item in range(40)])

    assert compiled(graph, form).invoke({})["done"] == ["ok"] * 40
    assert journal.verdicts() == [] and len(journal.sessions) == 1


@every_form
def test_a_long_healthy_react_graph_is_left_alone(model, journal, form):
    @tool
    def read(page: int) -> str:
        """Read a page."""
        return " ".join(f"word{page}x{index}" for index in range(30))

    model.script("Read it.", [*(calling("read", page=page) for page in range(25)), Reply("Done.")])

    compiled(react_graph(chat_model(model.url), [read]), form).invoke(asking("Read it."))

    assert journal.verdicts() == [] and len(journal.steps("tool")) == 25


def test_agents_that_hand_a_task_round_by_commands_are_stopped(model, journal):
    def member(name, colleague):
        @tool
        def transfer(tool_call_id: Annotated[str, InjectedToolCallId]) -> Command:
            """Pass the task on."""
            return Command(goto=colleague, graph=Command.PARENT)

        return create_agent(chat_model(model.url), [transfer], name=name)

    runguard.install()
    script = model.script("Refund?", forever(calling("transfer")))
    graph = StateGraph(MessagesState).add_node(member("billing", "sales")).add_node(member("sales", "billing"))

    with trips() as caught:
        graph.add_edge(START, "billing").compile().invoke(asking("Refund?"))

    assert caught.value.reason == "escalation_loop"
    assert len(script.requests) <= 10 and script.steered()
    assert ("transfer", "billing", "sales", 0) in journal.handoffs()


@every_form
def test_two_streams_read_in_turn_by_one_thread_do_not_mix(model, journal, form):
    graph = compiled(react_graph(chat_model(model.url), [SEARCH]), form)
    model.script("First?", HEALTHY), model.script("Second?", HEALTHY)

    for _ in zip(graph.stream(asking("First?")), graph.stream(asking("Second?")), strict=True):
        assert runguard.current_session() is None

    assert [journal.kinds(session) for session in journal.sessions] == [HEALTHY_STEPS] * 2


@pytest.mark.parametrize("streams", [False, True])
def test_a_loop_written_by_hand_around_a_chat_model_is_stopped(model, journal, streams):
    runguard.install()
    script, llm = model.script("Refund?", LOOP), chat_model(model.url).bind_tools([SEARCH])
    messages = [HumanMessage("Refund?")]

    with trips():
        while True:
            first, *rest = llm.stream(messages) if streams else [llm.invoke(messages)]
            reply = sum(rest, first)
            messages += [reply, SEARCH.invoke(reply.tool_calls[0])]

    assert (len(script.requests), script.steered()) == (LAST_CALL, [STEERED_CALL])
    assert journal.kinds() == ["user", *["model", "tool"] * LAST_CALL] and isinstance(messages[-1], ToolMessage)


@every_form
async def test_a_streamed_chain_is_one_model_call(model, journal, form):
    model.script("Hi", [Reply("Hello!")])
    chain = ChatPromptTemplate([("user", "{text}")]) | chat_model(model.url)

    config = {"callbacks": [RunGuardCallbacks()] if is_explicit(form) else []}
    assert "".join([chunk.text async for chunk in chain.astream({"text": "Hi"}, config)]) == "Hello!"

    assert [step.output_tokens for step in journal.steps("model")] == [20]


def test_a_reply_from_langchains_cache_costs_nothing(model, journal):
    runguard.install(prices={"gpt-4o": {"input": 1, "output": 1}})
    model.script("Hi", [Reply("Hello!")])
    llm = chat_model(model.url, cache=InMemoryCache())

    llm.invoke("Hi"), llm.invoke("Hi")

    assert [step.cost_usd for step in journal.steps("model")] == [120 / 1e6, 0]


@pytest.mark.parametrize("ending", ["answer", "trip", "error", "interrupt"])
def test_the_middleware_closes_its_session_however_the_run_ends(model, ending):
    replies = {"answer": HEALTHY, "trip": LOOP, "error": [Reply("bad request", status=400)]}
    model.script("Refund?", replies.get(ending, HEALTHY))
    approval = [HumanInTheLoopMiddleware({"search": ending == "interrupt"})]

    with contextlib.suppress(runguard.BreakerTripped, openai.BadRequestError):
        agent_for(model, "explicit", middleware=approval, checkpointer=InMemorySaver()).invoke(
            asking("Refund?"), THREAD
        )

    if ending == "interrupt":  # middleware is not told, and learns of it when the invocation is collected
        gc.collect()
    (run,) = runguard.sdk.process.current_client().runs.values()
    eventually(lambda: run.openings == 0)


@pytest.mark.parametrize("form", ["hooked", "explicit"])
def test_a_tool_that_waits_for_approval_counts_once(model, journal, form):
    def search(query: str) -> str:
        """Search the records."""
        interrupt("May I?")
        return f"The {query} is on its way."

    model.script("Where is it?", HEALTHY)
    agent = agent_for(model, form, tools=[search], checkpointer=InMemorySaver())

    with runguard.session(max_tool_calls=2):
        for request in asking("Where is it?"), Command(resume=True), Command(resume=True):
            state = agent.invoke(request, THREAD)

    assert state["messages"][-1].text == "It comes tomorrow."
    assert journal.kinds() == HEALTHY_STEPS


async def reply_from_events(chat, messages, is_async):
    if is_async:
        return await (await chat.astream_events(messages, version="v3")).output
    return chat.stream_events(messages, version="v3").output


@pytest.mark.parametrize("is_async", [False, True], ids=["sync", "async"])
async def test_a_loop_on_a_models_own_events_is_steered_and_stopped(model, journal, is_async):
    runguard.install("support")
    script, chat = model.script("Well?", LOOP), chat_model(model.url).bind_tools([SEARCH])
    messages = [HumanMessage("Well?")]
    with pytest.raises(runguard.BreakerTripped, match="tool_spiral") as stop:
        while (reply := await reply_from_events(chat, messages, is_async)).tool_calls:
            messages += [reply, *map(SEARCH.invoke, reply.tool_calls)]
    assert stop.value.partial == messages
    assert (script.steered(), len(script.requests), len(journal.sessions)) == ([STEERED_CALL], LAST_CALL, 1)
    assert [(step.input_tokens, step.output_tokens) for step in journal.steps("model")] == [(100, 20)] * LAST_CALL
    assert len(journal.steps("tool")) == LAST_CALL


@pytest.mark.parametrize("is_async", [False, True], ids=["sync", "async"])
async def test_the_events_of_a_model_with_a_client_of_its_own_are_seen(journal, is_async):
    runguard.install("support")
    reply = await reply_from_events(GenericFakeChatModel(messages=iter(["On its way."])), "Well?", is_async)
    assert (reply.text, journal.kinds()) == ("On its way.", ["user", "model"])


def test_events_that_are_left_are_charged_an_estimate(journal):
    runguard.install("support")
    text = iter(GenericFakeChatModel(messages=iter(["word " * 100])).stream_events("Well?", version="v3").text)
    for _ in range(40):
        next(text)
    del text
    gc.collect()
    eventually(lambda: journal.steps("model"))
    assert 20 <= journal.steps("model")[0].output_tokens <= 30
