from dashboard.control import config
from dashboard.history.models import Agent, Session, Trip
from tests.remote.conftest import stored_steps

MODEL = {"type": "model", "model": "gpt-4o", "input_tokens": 1000, "output_tokens": 100}
REPLY = MODEL | {"admitted": True}
SEARCH = {"type": "tool", "name": "search", "args": {"query": "Acme revenue"}, "result": "No documents match."}


def test_one_request_a_step_steers_and_stops_a_loop(remote):
    answers = [remote.steps({"type": "user", "text": "Hi"}, next=[MODEL], config={"spiral_min_repeats": 4})]
    while not answers[-1]["trip"]:
        answers.append(remote.steps(REPLY, SEARCH, next=[MODEL]))
    assert [answer["allowed"] for answer in answers] == [1] * 6 + [0]
    assert [number for number, answer in enumerate(answers) if answer["steer"]] == [4]
    assert "Acme revenue" in answers[4]["steer"]
    assert remote.steps({"type": "user", "text": "Try Globex"}, next=[MODEL])["trip"] is None


def test_steering_waits_for_the_next_model_call(remote):
    reports = [remote.steps(MODEL, SEARCH, config={"spiral_min_repeats": 4}) for _ in range(4)]
    assert [report["steer"] for report in reports] == [None] * 4
    assert remote.steps(next=[MODEL])["steer_reason"] == "tool_spiral"
    assert remote.steps(next=[MODEL])["steer"] is None


def test_a_request_sent_again_gets_the_same_answer_and_changes_nothing(remote):
    first = remote.steps(MODEL, SEARCH, next=[MODEL], request_id="a", config={"max_turns": 2})
    remote.steps(REPLY, request_id="b")
    assert remote.steps(MODEL, SEARCH, next=[MODEL], request_id="a") == first
    assert (len(stored_steps()), Trip.objects.count(), Session.objects.get().cost_usd) == (3, 0, 0.007)


def test_it_says_how_many_of_the_next_calls_may_run(remote):
    assert remote.steps(next=[MODEL], config={"max_tool_calls": 3})["tool_calls_left"] == 3
    answer = remote.steps(REPLY, next=[SEARCH] * 5)
    assert (answer["allowed"], answer["trip"]["field"], answer["model_may_run"]) == (3, "max_tool_calls", False)


def test_tools_that_ran_are_not_refused_afterwards_for_their_models_cost(remote):
    answer = remote.steps(MODEL, SEARCH, config={"budget_usd": 0.001})
    assert (answer["trip"], answer["model_may_run"], Trip.objects.count()) == (None, False, 0)
    assert remote.steps(next=[MODEL])["trip"]["reason"] == "budget_exceeded"


def test_a_stopped_run_gets_one_closing_call(remote):
    ask = {"next": [MODEL], "may_close": True, "config": {"max_turns": 0, "on_stop": "answer"}}
    assert "Tools are disabled" in remote.steps(**ask)["closing"]
    assert remote.steps(REPLY, **ask)["closing"] is None


def test_an_allowed_handoff_is_a_step_and_a_refused_one_is_not(remote):
    handoffs = [{"type": "handoff", "to": "helper", "via": "call", "depth": depth} for depth in (1, 2)]
    assert remote.steps(next=handoffs, config={"max_depth": 1})["allowed"] == 1
    assert [entry.event.depth for entry in stored_steps()] == [1]


def test_the_callers_config_is_checked_shown_and_overridden_by_the_dashboard(remote, project):
    status, answer = remote.ask("/v1/steps", config={"budget": 1})
    assert (status, answer["field"], "did you mean budget_usd" in answer["detail"]) == (400, "budget", True)
    assert remote.ask("/v1/steps", config={"tools": {"\ud83d": {}}})[0] == 400

    remote.steps(config={"max_turns": 0}, app_id="configured")
    agent = Agent.objects.get()
    assert config.layers_by_agent([agent])[agent.pk].code == {"max_turns": 0}
    config.save(project, agent, {"max_turns": 5}, author="test")
    assert remote.steps(next=[MODEL], config={"max_turns": 0}, app_id="configured")["allowed"] == 1


def test_steering_about_a_job_reaches_its_sender_and_not_the_sub_agent(remote):
    job = {"type": "handoff", "via": "call", "agent": "boss", "to": "expert", "depth": 1, "text": "Review the clause"}
    back = {"type": "handoff", "via": "return", "agent": "expert", "to": "boss", "depth": 0, "text": "It is unclear"}
    steered = []
    for _ in range(6):
        remote.steps(REPLY | {"agent": "boss"}, next=[job])
        assert remote.steps(next=[MODEL | {"depth": 1}])["steer"] is None
        steered.append(remote.steps(back, next=[MODEL])["steer_reason"])
    assert "delegation_loop" in steered
