"""The SDK against a real server."""

import json
import subprocess
import sys

import pytest

from runguard import doctor
from tests.support.server import Server, free_port

TURN = """
import json, sys, runguard
from runguard.sdk import scopes
from runguard.transport import agent_state

scopes.SHARED_STATE_S = agent_state.FIRST_CONFIG_S = 60  # a busy machine must not detach the session
agent, session_id, turns, fields = json.loads(sys.argv[1])
runguard.install(agent, prices={"own": {"request": 1}}, **fields)
for _ in range(turns):
    try:
        with runguard.session(session_id) as session:
            note = session.steering()
            session.model("own")
            session.tool("search", {"query": "refund policy"}, "No documents matched.")
            print("steered" if note else "ran", session.cost_usd)
    except runguard.BreakerTripped as trip:
        print(trip.reason)
"""


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("server")) as server:
        yield server


def in_a_process(server, agent, session_id, turns, **fields):
    command = [sys.executable, "-c", TURN, json.dumps([agent, session_id, turns, fields])]
    return subprocess.check_output(command, env=server.agent_environment, text=True).splitlines()


def test_a_conversation_that_moves_between_processes_is_judged_as_one(server):
    alone = in_a_process(server, "alone", "ticket", 8)
    moving = [line for turns in (2, 2, 1, 3) for line in in_a_process(server, "moving", "ticket", turns)]
    assert moving == alone
    assert "steered" in " ".join(alone)
    assert alone[-1] == "tool_spiral"
    costs = {row["agent"]: row["cost_usd"] for row in server.api("GET", "/api/sessions")["results"]}
    assert costs["moving"] == costs["alone"] > 0


def test_a_call_that_waited_for_the_price_list_is_charged_once(server):
    program = """
import runguard
from runguard.sdk import scopes

scopes.SHARED_STATE_S = 60
with runguard.session("ticket", agent="brief") as session:
    session.model("gpt-4o", input_tokens=1_000_000, output_tokens=0)
assert runguard.flush(60)
print(session.cost_usd)
"""
    costs = [subprocess.check_output([sys.executable, "-c", program], env=server.agent_environment) for _ in range(2)]
    assert list(map(float, costs)) == [2.5, 5]
    assert server.api("GET", "/api/sessions?agent=brief")["results"][0]["cost_usd"] == 5


def test_a_daily_budget_holds_across_processes(server):
    lines = [line for _ in range(2) for line in in_a_process(server, "daily", None, 3, daily_budget_usd=4.5)]
    assert lines == ["ran 1.0"] * 4 + ["budget_exceeded"] * 2


@pytest.mark.parametrize(
    ("url", "key", "code", "says"),
    [
        ("{url}", Server.key, 0, "config edits will be pushed"),
        ("{url}", "wrong", 1, "Check RUNGUARD_API_KEY"),
        ("{url}", "", 1, "needs an agent key"),
        ("{url}/elsewhere", Server.key, 1, "Check RUNGUARD_URL"),
        ("http://127.0.0.1:{closed}", Server.key, 1, "that the server is running"),
        ("localhost:8000", Server.key, 1, "must look like http://host:port"),
        ("", Server.key, 1, "RUNGUARD_URL is not set"),
    ],
)
def test_doctor_finds_a_wrong_url_or_key(server, monkeypatch, capsys, url, key, code, says):
    monkeypatch.setenv("RUNGUARD_URL", url.format(url=server.url, closed=free_port()))
    monkeypatch.setenv("RUNGUARD_API_KEY", key)
    assert doctor.main([]) == code
    assert says in capsys.readouterr().out


def test_doctor_finds_a_wrong_clock(server, monkeypatch, capsys):
    monkeypatch.setenv("RUNGUARD_API_KEY", server.key)
    now = doctor.time.time
    monkeypatch.setattr(doctor.time, "time", lambda: now() + 3600)
    assert doctor.main(["--url", server.url]) == 1
    assert "s ahead of the server's" in capsys.readouterr().out


def test_doctor_finds_a_dead_proxy_and_hides_its_password(server):
    proxy = {"http_proxy": f"http://user:hunter2@127.0.0.1:{free_port()}", "no_proxy": ""}
    command = [sys.executable, "-c", "import sys; from runguard.cli import main; sys.exit(main())", "doctor"]
    done = subprocess.run(command, env=server.agent_environment | proxy, capture_output=True, text=True)
    assert (done.returncode, "Check the proxy" in done.stdout, "hunter2" in done.stdout) == (1, True, False)
