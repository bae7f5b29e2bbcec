import itertools

import pytest
from semantic_kernel import Kernel
from semantic_kernel.agents import (
    AgentGroupChat,
    ChatCompletionAgent,
    GroupChatOrchestration,
    HandoffOrchestration,
    OrchestrationHandoffs,
    RoundRobinGroupChatManager,
)
from semantic_kernel.agents.runtime import InProcessRuntime
from semantic_kernel.agents.strategies import DefaultTerminationStrategy, KernelFunctionSelectionStrategy
from semantic_kernel.connectors.ai import PromptExecutionSettings
from semantic_kernel.connectors.ai.chat_completion_client_base import ChatCompletionClientBase
from semantic_kernel.contents import ChatHistory, ChatMessageContent
from semantic_kernel.functions import KernelFunctionFromPrompt, kernel_function
from semantic_kernel.processes import ProcessBuilder
from semantic_kernel.processes.kernel_process import KernelProcessStep, KernelProcessStepContext
from semantic_kernel.processes.local_runtime.local_kernel_process import start
from semantic_kernel.prompt_template import PromptTemplateConfig

import runguard
from runguard import BreakerTripped
from runguard.integrations.semantic_kernel import guarded, start_process
from tests.integrations.drivers.semantic_kernel import agent_for, service_for
from tests.integrations.scripted_model import Reply, calling, forever
from tests.support.prose import passage

TASK = "Plan the launch."
STALEMATE = [
    Reply("Here is the plan: announce on Monday, ship on Wednesday, review on Friday."),
    Reply("The plan needs more detail about the risks. Please revise it."),
] * 30


@pytest.fixture(params=["hooked", "explicit", "both"])
def guard(request):
    if request.param != "explicit":
        runguard.install("support")
    return (lambda target: target) if request.param == "hooked" else guarded


def team(model):
    return [agent_for(model.url, "planner"), agent_for(model.url, "critic")]


def group_chat(model, turns=60, **options):
    limit = DefaultTerminationStrategy(maximum_iterations=turns)
    return AgentGroupChat(agents=team(model), termination_strategy=limit, **options)


async def talk(chat, streams=False):
    await chat.add_chat_message(TASK)
    return [message async for message in (chat.invoke_stream() if streams else chat.invoke())]


async def orchestrate(orchestration):
    runtime = InProcessRuntime()
    runtime.start()
    try:
        return await (await orchestration.invoke(TASK, runtime)).get(timeout=120)
    finally:
        await runtime.stop_when_idle()


@pytest.mark.parametrize("streams", [False, True])
async def test_a_group_chat_that_says_nothing_new_is_steered_and_stopped(model, journal, guard, streams):
    script = model.script(TASK, STALEMATE)
    with pytest.raises(BreakerTripped, match="selection_cycle") as caught:
        await talk(guard(group_chat(model)), streams)
    assert journal.verdicts() == [("steer", "selection_cycle"), ("stop", "selection_cycle")]
    assert len(script.requests) == len(journal.steps("model")) == caught.value.verdict.step <= 12
    assert len(script.steered()) == 1
    assert [(step.agent, step.depth) for step in journal.steps("model")[:2]] == [("planner", 0), ("critic", 0)]
    assert "announce on Monday" in repr(caught.value.partial)


async def test_a_healthy_group_chat_is_one_session_across_requests(model, journal, guard):
    model.script(TASK, [Reply(passage(turn)) for turn in range(24)])
    chat = guard(group_chat(model, turns=12))
    assert len(await talk(chat) + await talk(chat)) == 24
    assert len(journal.sessions) == 1
    assert journal.kinds() == ["user", *["model"] * 12] * 2
    assert not journal.verdicts()


async def test_a_stop_in_the_choice_of_a_speaker_is_not_wrapped(model):
    runguard.install(max_turns=2)
    template = PromptTemplateConfig(template=f"Who is next? {TASK}", allow_dangerously_set_content=True)
    choose = KernelFunctionFromPrompt("choose", prompt_template_config=template)
    strategy = KernelFunctionSelectionStrategy(
        kernel=Kernel(services=service_for(model.url)), function=choose, result_parser=lambda result: "planner"
    )
    script = model.script(TASK, STALEMATE)
    with pytest.raises(BreakerTripped, match="step_limit"):
        await talk(group_chat(model, selection_strategy=strategy))
    assert len(script.requests) == 2


async def test_a_group_chat_orchestration_is_stopped(model, journal, guard):
    script = model.script(TASK, STALEMATE)
    with pytest.raises(BreakerTripped, match="selection_cycle"):
        await orchestrate(guard(GroupChatOrchestration(team(model), RoundRobinGroupChatManager(max_rounds=60))))
    assert len(journal.sessions) == 1
    assert journal.kinds() == ["user", *["model"] * len(script.requests)]
    assert len(script.requests) <= 12
    assert len(script.steered()) == 1


def handing_off(model, **options):
    handoffs = OrchestrationHandoffs().add("planner", "critic").add("critic", "planner")
    return HandoffOrchestration(team(model), handoffs, **options)


async def test_a_ring_of_handoffs_is_stopped(model, journal, guard):
    script = model.script(TASK, [calling("Handoff-transfer_to_critic"), calling("Handoff-transfer_to_planner")] * 30)
    with pytest.raises(BreakerTripped, match="escalation_loop"):
        await orchestrate(guard(handing_off(model)))
    assert [(step.agent, step.name) for step in journal.steps("handoff")[:2]] == [
        ("planner", "critic"),
        ("critic", "planner"),
    ]
    assert len(script.requests) == len(journal.steps("handoff")) <= 10


async def test_a_persons_answer_in_an_orchestration_is_a_user_turn(model, journal, guard):
    model.script(TASK, [Reply("Which day?"), calling("Handoff-complete_task", task_summary="Monday it is.")])
    orchestration = handing_off(
        model, human_response_function=lambda: ChatMessageContent(role="user", content="Monday")
    )
    assert "Monday it is." in str(await orchestrate(guard(orchestration)))
    assert journal.kinds() == ["user", "model", "user", "model"]


async def test_an_agent_used_as_a_plugin_is_a_sub_agent(model, journal):
    runguard.install()
    model.script(TASK, [calling("critic-critic", messages="Any risks?"), Reply("Launch on Monday.")])
    model.script("Any risks?", [Reply("Rain."), Reply("Launch on Monday.")])
    lead = ChatCompletionAgent(name="lead", service=service_for(model.url), plugins=[agent_for(model.url, "critic")])
    await lead.get_response(TASK)
    assert [(step.type, step.agent, step.depth) for step in journal.steps()[1:]] == [
        ("model", "lead", 0),
        ("handoff", "lead", 1),
        ("model", "critic", 1),
        ("handoff", "critic", 0),
        ("tool", "lead", 0),
        ("model", "lead", 0),
    ]


@pytest.mark.parametrize("call", [calling(wrong="name"), calling("missing", query="x"), calling(query="x")])
async def test_calls_that_fail_are_counted_even_where_no_filter_sees_them(model, journal, guard, call):
    script = model.script(TASK, forever(call))
    with pytest.raises(BreakerTripped, match="failure_storm"):
        await guard(agent_for(model.url, tool=lambda query: 1 / 0)).get_response(TASK)
    assert [step.ok for step in journal.steps("tool")] == [False] * len(script.requests)


async def test_a_bare_services_history_is_the_session(model, journal, guard):
    model.script(TASK, STALEMATE)
    service, history = guard(service_for(model.url)), ChatHistory()
    for _ in range(2):
        history.add_user_message(TASK)
        history.add_message(await service.get_chat_message_content(history, PromptExecutionSettings()))
    assert len(journal.sessions) == 1
    assert journal.kinds() == ["user", "model"] * 2


async def test_a_stop_in_a_prompt_function_is_not_wrapped(model, guard):
    kernel = guard(Kernel(services=service_for(model.url)))
    with pytest.raises(BreakerTripped), runguard.session(max_turns=0):
        await kernel.invoke_prompt(TASK)


def review_process(drafts, ran):
    """Draft and review in turn, until the drafts run out."""

    class Draft(KernelProcessStep):
        @kernel_function
        async def write(self, context: KernelProcessStepContext, notes: str):
            ran.append("draft")
            if draft := next(drafts, None):
                await context.emit_event("drafted", data=draft)

    class Review(KernelProcessStep):
        @kernel_function
        async def read(self, context: KernelProcessStepContext, draft: str):
            await context.emit_event("rejected", data=f"Not good enough: {draft}")

    builder = ProcessBuilder(name="review")
    draft, review = builder.add_step(Draft), builder.add_step(Review)
    builder.on_input_event("go").send_event_to(draft, parameter_name="notes")
    draft.on_event("drafted").send_event_to(review, parameter_name="draft")
    review.on_event("rejected").send_event_to(draft, parameter_name="notes")
    return builder.build()


@pytest.mark.parametrize("run", [start, start_process])
async def test_a_process_that_moves_on_is_left_alone(journal, run):
    runguard.install()
    ran = []
    await run(review_process(map(passage, range(20)), ran), Kernel(), "go", data=TASK)
    assert (len(ran), len(journal.steps("handoff")), len(journal.sessions)) == (21, 41, 1)
    assert not journal.verdicts()


async def test_a_process_that_circles_is_stopped_with_nothing_patched():
    ran = []
    with pytest.raises(BreakerTripped, match="process_cycle"):
        await start_process(review_process(itertools.repeat("The same draft."), ran), Kernel(), "go", data=TASK)
    assert len(ran) <= 8


def working(**tokens):
    return lambda turn: Reply(
        calls=[("search", {"query": passage(turn, 4)})], **{k: v(turn) for k, v in tokens.items()}
    )


@pytest.mark.parametrize(
    ("reason", "reply", "tool"),
    [
        ("plugin_storm", working(), lambda query: passage("always the same", 60)),
        ("history_drift", working(input_tokens=lambda turn: 1000 + 400 * turn), passage),
        ("budget_exceeded", working(input_tokens=lambda turn: 120_000), passage),
        ("step_limit", working(), passage),
    ],
)
async def test_an_agents_failure_modes_reach_the_dashboard(dashboard, model, reason, reply, tool):
    dashboard.install(preset="semantic-kernel")
    model.script(TASK, map(reply, range(95)))
    with pytest.raises(BreakerTripped, match=reason):
        await agent_for(model.url, tool=tool).get_response(TASK)
    assert dashboard.stops() == [reason]


async def test_a_teams_failure_modes_reach_the_dashboard(dashboard, model):
    dashboard.install(preset="semantic-kernel")
    model.script(TASK, STALEMATE)
    with pytest.raises(BreakerTripped):
        await talk(group_chat(model))
    with pytest.raises(BreakerTripped):
        await start(review_process(itertools.repeat("The same draft."), []), Kernel(), "go", data=TASK)
    assert sorted(dashboard.stops()) == ["process_cycle", "selection_cycle"]


async def test_a_history_that_is_built_anew_for_each_request_is_one_session(model, journal, guard):
    service, messages = guard(service_for(model.url)), []

    for question in "Hello", "Where is it?", "Thanks!":
        model.script(question, [Reply(passage(question))])
        messages.append(ChatMessageContent(role="user", content=question))
        history = ChatHistory(messages=list(messages))
        messages.append(await service.get_chat_message_content(history, PromptExecutionSettings()))

    assert [journal.kinds(session) for session in journal.sessions] == [["user", "model"] * 3]


async def test_a_history_that_is_emptied_starts_a_new_session(model, journal, guard):
    service, history = guard(service_for(model.url)), ChatHistory()
    model.script("Hello", [Reply("Hi.")] * 2)

    for _ in range(2):
        history.clear()
        history.add_user_message("Hello")
        history.add_message(await service.get_chat_message_content(history, PromptExecutionSettings()))

    assert len(journal.sessions) == 2


async def test_a_service_with_only_the_public_method_is_gated(guard):
    calls = []

    class Simple(ChatCompletionClientBase):
        async def get_chat_message_contents(self, chat_history, settings, **options):
            calls.append(sorted(options))
            return [ChatMessageContent(role="assistant", content=passage(len(calls)))]

    agent = guard(ChatCompletionAgent(service=Simple(ai_model_id="simple"), name="support"))

    with pytest.raises(BreakerTripped, match="step_limit"), runguard.session(max_turns=2):
        for number in range(3):
            await agent.get_response(f"Question {number}")

    assert calls == [["arguments", "kernel"]] * 2
