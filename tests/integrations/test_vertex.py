"""The real Dialogflow CX clients, over gRPC to a scripted service on loopback."""

import asyncio
import itertools
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest
from google.api_core.exceptions import InvalidArgument
from google.cloud import dialogflowcx_v3, dialogflowcx_v3beta1

import runguard
from runguard import BreakerTripped
from runguard.integrations.vertex import guarded, reset
from tests.support.prose import passage

SESSIONS = "projects/p/locations/global/agents/a/sessions/"
FULL = 1


class Platform(grpc.GenericRpcHandler):
    """Answers each conversation's turns from its script, and leaves out what the request's view does."""

    def __init__(self, version):
        self.version, self.scripts, self.requests = version, {}, []
        self.server = grpc.server(ThreadPoolExecutor(4), [self])
        self.address = f"127.0.0.1:{self.server.add_insecure_port('127.0.0.1:0')}"
        self.server.start()

    def service(self, details):
        method = details.method.rpartition("/")[2]
        kind, answer, message = {
            "DetectIntent": (grpc.unary_unary_rpc_method_handler, self.answer, "DetectIntent"),
            "FulfillIntent": (grpc.unary_unary_rpc_method_handler, self.fulfill, "FulfillIntent"),
            "ServerStreamingDetectIntent": (grpc.unary_stream_rpc_method_handler, self.stream, "DetectIntent"),
            "StreamingDetectIntent": (grpc.stream_stream_rpc_method_handler, self.listen, "StreamingDetectIntent"),
        }[method]
        request, response = (getattr(self.version, message + part) for part in ("Request", "Response"))
        return kind(answer, request.deserialize, response.serialize)

    def answer(self, request, context):
        self.requests.append(request)
        result = next(self.scripts[request.session.removeprefix(SESSIONS)], None)
        if result is None:
            context.abort(grpc.StatusCode.INVALID_ARGUMENT, "the script has ended")
        response = self.version.DetectIntentResponse(query_result=result, response_type="FINAL")
        if getattr(request, "response_view", FULL) != FULL:
            response.query_result.trace_blocks.clear()
        return response

    def fulfill(self, request, context):
        return {"query_result": self.answer(request.match_intent_request, context).query_result}

    def stream(self, request, context):
        yield {"response_type": "PARTIAL", "query_result": {"response_messages": [{"text": {"text": ["One moment."]}}]}}
        yield self.answer(request, context)

    def listen(self, requests, context):
        requests = list(requests)
        if not requests:
            context.abort(grpc.StatusCode.INVALID_ARGUMENT, "no session was named")
        yield {"recognition_result": {"transcript": f"{len(requests)} pieces"}}
        for response in self.stream(requests[0], context):
            yield {"detect_intent_response": response}

    def script(self, conversation, turns):
        self.scripts[conversation] = iter(turns)

    def client(self):
        transport = self.version.SessionsClient.get_transport_class("grpc")
        return self.version.SessionsClient(transport=transport(channel=grpc.insecure_channel(self.address)))

    def async_client(self):
        transport = self.version.SessionsAsyncClient.get_transport_class("grpc_asyncio")
        return self.version.SessionsAsyncClient(transport=transport(channel=grpc.aio.insecure_channel(self.address)))


@pytest.fixture(params=[dialogflowcx_v3beta1, dialogflowcx_v3], ids=["v3beta1", "v3"])
def platform(request):
    platform = Platform(request.param)
    yield platform
    platform.server.stop(0)


@pytest.fixture(params=["hooked", "explicit", "both"])
def guard(request):
    if request.param != "explicit":
        runguard.install("support")
    return (lambda client: client) if request.param == "hooked" else guarded


def saying(text="Where is my order?", conversation="chat", **query):
    return {"session": SESSIONS + conversation, "query_input": query or {"text": {"text": text}}}


def block(*actions, playbook="Orders"):
    return {"playbook_trace_metadata": {"display_name": playbook}, "actions": actions}


def turn(*actions, says="Let me look again.", playbook="Orders"):
    blocks = [block(*actions, {"agent_utterance": {"text": says}}, playbook=playbook)]
    return {"trace_blocks": blocks, "response_messages": [{"text": {"text": [says]}}]}


def using(tool, result, **args):
    parameters = {"input_action_parameters": args, "output_action_parameters": {"result": result}}
    return {"tool_use": {"tool": f"tools/{tool}", "display_name": tool, **parameters}}


LOOKUP = using("orders", "No such order.", order=1234)


def converse(client, turns=50, text="Where is my order?"):
    """The trip, and how many turns were answered before it."""
    for answered in range(turns):
        try:
            client.detect_intent(request=saying(text))
        except BreakerTripped as trip:
            return trip.reason, answered
    return None, turns


def test_a_loop_across_turns_is_refused_until_reset(platform, guard, journal):
    platform.script("chat", itertools.repeat(turn(LOOKUP)))
    client = guard(platform.client())
    assert converse(client) == ("tool_spiral", 6)
    assert converse(client) == ("tool_spiral", 0)
    assert len(platform.requests) == 6
    assert next(entry.args for entry in journal.entries("chat") if entry.args) == '{"order":1234}'
    reset(SESSIONS + "chat")
    assert converse(client, 3) == (None, 3)


SPEECH = [saying(audio={"config": {"sample_rate_hertz": 16000}}), {"query_input": {"audio": {"audio": b"hello"}}}]
OTHER_CALLS = {
    "fulfill": lambda client: [client.fulfill_intent({"match_intent_request": saying()})],
    "stream": lambda client: list(client.server_streaming_detect_intent(saying())),
    "speak": lambda client: list(client.streaming_detect_intent(requests=iter(SPEECH))),
}


@pytest.mark.parametrize("call", OTHER_CALLS)
def test_every_call_that_runs_a_turn_is_guarded(platform, guard, journal, call):
    platform.script("chat", itertools.repeat(turn(LOOKUP)))
    client, ask = guard(platform.client()), OTHER_CALLS[call]
    answers = [ask(client) for _ in range(6)]
    with pytest.raises(BreakerTripped, match="tool_spiral"):
        ask(client)
    assert (len(platform.requests), journal.kinds()[:4]) == (6, ["user", "model", "tool", "model"])
    runguard.uninstall()
    assert answers[0] == ask(platform.client())


async def fulfill(client):
    return [await client.fulfill_intent({"match_intent_request": saying()})]


async def stream(client):
    return [response async for response in await client.server_streaming_detect_intent(request=saying())]


async def speak(client):
    connected = asyncio.Event()

    async def microphone():
        await connected.wait()
        for piece in SPEECH:
            yield piece

    responses = await client.streaming_detect_intent(microphone())
    connected.set()
    return [response async for response in responses]


async def speak_from_a_list(client):
    return [response async for response in await client.streaming_detect_intent(SPEECH)]


async def write_and_read(client):
    call, responses = await client.streaming_detect_intent(), []
    for piece in SPEECH:
        await call.write(piece)
    await call.done_writing()
    while (response := await call.read()) is not grpc.aio.EOF:
        responses.append(response)
    return responses


@pytest.mark.parametrize("ask", [fulfill, stream, speak, speak_from_a_list, write_and_read])
async def test_every_async_call_that_runs_a_turn_is_guarded(platform, guard, ask):
    platform.script("chat", itertools.repeat(turn(LOOKUP)))
    client = guard(platform.async_client())
    answers = [await ask(client) for _ in range(6)]
    with pytest.raises(BreakerTripped, match="tool_spiral"):
        await ask(client)
    assert len(platform.requests) == 6
    runguard.uninstall()
    assert answers[0] == await ask(platform.async_client())


@pytest.mark.parametrize("cancels", [True, False], ids=["cancelled", "dropped"])
def test_a_stream_that_is_left_is_charged(platform, journal, cancels):
    platform.script("chat", [turn(LOOKUP)])
    responses = guarded(platform.client()).server_streaming_detect_intent(saying())
    next(responses)
    if cancels:
        responses.cancel()
    else:
        del responses
    assert [(step.ok, step.cost_usd) for step in journal.steps("model")] == [(True, 0.02)]


def test_a_streams_error_passes_through(platform, journal):
    platform.script("chat", [])
    with pytest.raises(InvalidArgument):
        OTHER_CALLS["stream"](guarded(platform.client()))
    assert [(step.ok, step.cost_usd) for step in journal.steps("model")] == [(False, 0)]


@pytest.mark.parametrize("platform", [dialogflowcx_v3beta1], indirect=True)
def test_an_exception_without_a_message_is_a_failure(platform, journal):
    platform.script("chat", [turn(LOOKUP | {"status": {"exception": {}}}, LOOKUP)])
    converse(guarded(platform.client()), 1)
    assert [step.ok for step in journal.steps("tool")] == [False, True]


def test_a_loop_within_one_turn_refuses_the_next(platform, guard):
    platform.script("chat", itertools.repeat(turn(*[LOOKUP] * 8)))
    assert converse(guard(platform.client())) == ("tool_spiral", 1)


async def test_concurrent_async_conversations_do_not_mix(platform, guard):
    platform.script("stuck", itertools.repeat(turn(LOOKUP)))
    platform.script("fine", [turn(using("orders", passage(n), order=n), says=passage(-n)) for n in range(12)])
    client = guard(platform.async_client())

    async def chat(conversation):
        for _ in range(12):
            await client.detect_intent(saying(conversation=conversation))

    stuck, fine = await asyncio.gather(chat("stuck"), chat("fine"), return_exceptions=True)
    assert (stuck.reason, stuck.session_id, fine, len(platform.requests)) == ("tool_spiral", "stuck", None, 18)


@pytest.mark.parametrize("view", [0, FULL])
def test_the_caller_gets_the_same_response_and_keeps_its_request(platform, journal, view):
    platform.script("chat", itertools.repeat(turn(LOOKUP)))
    request = platform.version.DetectIntentRequest(saying(), response_view=view)
    assert guarded(platform.client()).detect_intent(request, timeout=30) == platform.client().detect_intent(request)
    assert request.response_view == view
    platform.requests[0].response_view = view
    assert platform.requests[0] == platform.requests[1]
    assert journal.kinds() == ["user", "model", "tool", "model"]


@pytest.mark.parametrize("platform", [dialogflowcx_v3beta1], indirect=True)
def test_tokens_are_the_platforms_and_the_price_is_by_request(platform, journal):
    def thinking(read, written):
        return {"llm_call": {"token_count": {"total_input_token_count": read, "total_output_token_count": written}}}

    result = turn(thinking(900, 30), LOOKUP, thinking(1100, 50))
    result["generative_info"] = {"action_tracing_info": {"actions": result["trace_blocks"][0]["actions"]}}
    platform.script("chat", [result, {"generative_info": result["generative_info"]}])
    runguard.install(prices={"dialogflow-cx": {"request": 0.012}})
    converse(platform.client(), 2)
    usage = [(step.input_tokens, step.output_tokens, step.cost_usd) for step in journal.steps("model")]
    assert usage == [(900, 30, 0.012), (1100, 50, 0)] * 2


def test_an_invoked_playbook_is_a_level_deeper(platform, journal):
    invocation = {"display_name": "Refunds", "playbook_output": {"execution_summary": "Refunded."}}
    blocks = [block({"playbook_invocation": invocation}), block(LOOKUP, playbook="Refunds"), *turn()["trace_blocks"]]
    platform.script("chat", [{"trace_blocks": blocks}])
    converse(guarded(platform.client()), 1)
    assert [(step.via, step.agent, step.depth) for step in journal.steps() if step.type in ("handoff", "tool")] == [
        ("call", "Orders", 1),
        (None, "Refunds", 1),
        ("return", "Refunds", 0),
    ]


def test_a_client_run_tool_is_counted_once_and_can_be_refused(platform, journal):
    call = {"tool": "tools/local", "action": "stock"}
    asking = {"response_messages": [{"tool_call": call | {"input_parameters": {"item": "kettle"}}}]}
    platform.script("chat", itertools.repeat(asking | {"trace_blocks": [block({"tool_use": call})]}))
    client = guarded(platform.client())
    client.detect_intent(saying())
    with pytest.raises(BreakerTripped, match="tool_spiral"):
        for _ in range(30):
            client.detect_intent(saying(tool_call_result=call | {"output_parameters": {"left": 0}}))
    assert len(journal.steps("user")) == 1
    assert [step.name for step in journal.steps("tool")] == ["stock"] * len(platform.requests)


def test_the_platforms_error_passes_through(platform, journal):
    platform.script("chat", [])
    with pytest.raises(InvalidArgument):
        guarded(platform.client()).detect_intent(saying())
    assert [(step.ok, step.cost_usd) for step in journal.steps("model")] == [(False, 0)]


def test_turns_are_judged_together_inside_the_programs_own_session(platform):
    platform.script("chat", itertools.repeat(turn(LOOKUP)))
    with runguard.session("mine"):
        assert converse(guarded(platform.client())) == ("tool_spiral", 6)


def searching():
    query, policy = "refund policy for damaged items bought online last month", passage("policy", 50)
    stores = itertools.cycle(["faq_store", "policy_store", "site_search"])
    for store, synonym in zip(stores, passage("synonyms").split(), strict=False):
        query += f" {synonym}"
        yield turn(using(store, policy, query=query))


def escalating():
    for here, there in itertools.cycle([("Billing", "Shipping"), ("Shipping", "Returns"), ("Returns", "Billing")]):
        yield {"trace_blocks": [block({"playbook_transition": {"display_name": there}}, playbook=here)]}


@pytest.mark.parametrize(
    ("reason", "turns", "text", "within"),
    [
        ("tool_spiral", lambda: itertools.repeat(turn(LOOKUP)), "Well?", 6),
        ("grounding_fixation", searching, "Well?", 8),
        ("escalation_loop", escalating, "Well?", 12),
        ("session_drift", lambda: (turn(says=passage(n)) for n in range(99)), "And then?", 40),
        ("session_drift", lambda: (turn(says=passage(n)) for n in range(99)), passage(0, 3000), 3),
    ],
    ids=["spiral", "grounding", "escalation", "turns", "size"],
)
def test_each_failure_mode_reaches_the_dashboard(dashboard, platform, reason, turns, text, within):
    dashboard.install(preset="vertex")
    platform.script("chat", turns())
    found, answered = converse(platform.client(), text=text)
    assert (found, dashboard.stops()) == (reason, [reason])
    assert answered == len(platform.requests) <= within
    reset(SESSIONS + "chat")
    assert converse(platform.client(), 1, text) == (None, 1)
