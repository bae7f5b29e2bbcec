import time

import pytest
from ibm_watsonx_ai.wml_client_error import ApiRequestFailure

import runguard
from runguard.integrations.watsonx import guarded
from tests.integrations.drivers.watsonx import Chat, model_for
from tests.integrations.scripted_model import Reply, calling, forever
from tests.support.prose import passage

QUESTION = [{"role": "user", "content": "Retention?"}]


@pytest.fixture
def no_waiting(monkeypatch):
    sleep = time.sleep
    monkeypatch.setattr(time, "sleep", lambda seconds: sleep(min(seconds, 0.001)))


def stopped(agent):
    with pytest.raises(runguard.BreakerTripped) as caught:
        agent.ask("Retention?")
    return caught.value.reason


def test_tool_spiral(dashboard, model):
    dashboard.install(preset="watsonx")
    base = "GDPR data retention period for customer records in the EU"
    script = model.script("Retention?", [calling(query=f"{base} {word}") for word in passage(0).split()])
    assert stopped(Chat(model.url, lambda query: passage("the same articles", 60))) == "tool_spiral"
    assert len(script.requests) <= 6
    assert dashboard.stops() == ["tool_spiral"]


def test_failure_storm_of_a_tool(dashboard, model):
    @runguard.tool
    def search(query):
        raise ConnectionError("503 from the index")

    def forgiving(query):
        try:
            return search(query)
        except ConnectionError as error:
            return str(error)

    dashboard.install(preset="watsonx")
    script = model.script("Retention?", forever(calling(query="retention")))
    assert stopped(Chat(model.url, forgiving)) == "failure_storm"
    assert len(script.requests) <= 6
    assert dashboard.stops() == ["failure_storm"]


def test_failure_storm_of_the_model(dashboard, model, no_waiting):
    dashboard.install(preset="watsonx")
    script, inference = model.script("Retention?", [Reply("overloaded", status=503)] * 200), model_for(model.url, {})
    with pytest.raises(runguard.BreakerTripped, match="failure_storm"), runguard.session():
        for _ in range(30):
            with pytest.raises(ApiRequestFailure):
                inference.chat(QUESTION)
    assert len(script.requests) <= 4 * 6
    assert dashboard.stops() == ["failure_storm"]


def test_depth_exceeded(dashboard, model):
    dashboard.install(preset="watsonx")
    script = model.script("Retention?", [calling(query=passage(number)) for number in range(30)])

    @runguard.guard
    def ask(query):
        return Chat(model.url, ask).ask(f"Retention? {query}")

    with pytest.raises(runguard.BreakerTripped, match="depth_exceeded"):
        ask("")
    assert len(script.requests) == 5
    assert dashboard.stops() == ["depth_exceeded"]


def test_retrieval_budget(dashboard, model):
    dashboard.install(preset="watsonx")
    script = model.script("Retention?", [calling(query=passage(number, 3)) for number in range(30)])
    assert stopped(Chat(model.url, lambda query: passage(query, 2000))) == "retrieval_budget"
    assert len(script.requests) == 5
    assert all(len(message["content"] or "") < 6100 for message in script.requests[-1]["messages"])
    assert dashboard.stops() == ["retrieval_budget"]


@pytest.mark.parametrize(("status", "unguarded"), [(503, 44), (429, 11), (500, 4)])
@pytest.mark.parametrize("form", ["hooked", "explicit"])
@pytest.mark.parametrize("streams", [False, True])
def test_hidden_retries_are_bounded(model, no_waiting, status, unguarded, form, streams):
    def requests_of(inference):
        script = model.script("Retention?", [Reply("overloaded", status=status)] * 200)
        with pytest.raises(Exception, match="overloaded"):
            list(inference.chat_stream(QUESTION)) if streams else inference.chat(QUESTION)
        return len(script.requests)

    inference = model_for(model.url, {})
    assert requests_of(inference) == unguarded
    runguard.install() if form == "hooked" else guarded(inference)
    assert requests_of(inference) == 4


def test_retries_that_the_program_chose_stay(model, no_waiting):
    script = model.script("Retention?", [Reply("slow down", status=429)] * 6 + [Reply("Six years.")])
    guarded(model_for(model.url, {}, max_retries=6)).chat(QUESTION)
    assert len(script.requests) == 7
