import json

import pytest

from runguard.replay.command import main
from tests.replay.runs import SEARCH
from tests.replay.test_messages import ANTHROPIC, CHAT, RESPONSES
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
