import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from runguard.replay.command import main
from tests.replay.runs import SEARCH
from tests.replay.test_messages import ANTHROPIC, CHAT, RESPONSES
from tests.support.damage import damaged, seeded
from tests.support.mutations import mutations
from tests.support.spans import chat, export

USAGE = {"prompt_tokens": 5, "prompt_tokens_details": {"cached_tokens": 1}}
RECORDS = {
    "run": {"id": "r", "steps": [SEARCH | {"at": 1}, {"type": "handoff", "to": "b", "depth": 1, "text": "t"}]},
    "chat": {
        "model": "m",
        "messages": CHAT,
        "response": {"choices": [{"message": CHAT[2]}], "usage": USAGE, "model": "m"},
    },
    "responses": {"input": RESPONSES},
    "anthropic": ANTHROPIC,
    "otlp": export([chat(1, llm__input_messages__0__message__role="user")]),
}


@pytest.mark.parametrize("name", RECORDS)
def test_no_odd_value_ends_the_replay(tmp_path, capsys, name):
    records = [*mutations(RECORDS[name]), {"id": "last", "steps": []}]
    (tmp_path / "runs").write_text("\n".join(map(json.dumps, records)))
    assert main([str(tmp_path / "runs"), "--json"]) == 1
    assert '{"id": "last", "verdicts": []}' in capsys.readouterr().out


@seeded(150)
@given(st.lists(st.one_of(*map(damaged, RECORDS.values())).map(json.dumps).map(str.encode) | st.binary(), max_size=4))
def test_no_damaged_line_costs_the_runs_around_it(tmp_path, capsys, lines):
    first, last = (json.dumps({"id": id, "steps": [SEARCH]}).encode() for id in ("first", "last"))
    (tmp_path / "runs").write_bytes(b"\n".join([first, *lines, last]))
    assert main([str(tmp_path / "runs"), "--json"]) in (0, 1)
    ids = [json.loads(line)["id"] for line in capsys.readouterr().out.splitlines()]
    assert "first" in ids and "last" in ids
