"""`format-1.sqlite3.gz` holds one run of each demo script, as the first release stored it. Never make it anew."""

import gzip
from pathlib import Path

from tests.server.runs import healthy, sliced
from tests.server.test_serve import BALANCE
from tests.server.wire import post_batch, shared_state
from tests.support.server import Server


def test_a_database_of_format_1_opens_whole(tmp_path):
    (tmp_path / "data").mkdir()
    sample = Path(__file__).with_name("format-1.sqlite3.gz")
    (tmp_path / "data" / "runguard.sqlite3").write_bytes(gzip.decompress(sample.read_bytes()))
    with Server(tmp_path) as server:
        server.shell(BALANCE)
        assert sum(agent["steps"] for agent in server.api("GET", "/api/agents")["results"]) == 317
        assert len(server.api("GET", "/api/trips")["results"]) == 16
        assert [
            found["session_id"] for found in server.api("GET", "/api/sessions?q=%E6%9D%B1%E4%BA%AC")["results"]
        ] == ["shared"]
        assert post_batch(server, sliced(healthy(), "shared"), sequence=0).status == 200
        assert shared_state(server, "support", "shared").steps == 2, "the batch had been stored already"
        # Words are removed by working them out again, so this fails if they are now split differently.
        left = server.shell(
            "from dashboard.database import fetch\n"
            "from dashboard.history.deletion import delete_sessions\n"
            "delete_sessions(Session.objects.all())\n"
            "fetch('CREATE VIRTUAL TABLE temp.words USING fts5vocab(main, history_search, row)', [])\n"
            "print(fetch('SELECT term FROM words', []))"
        )
        assert left == "[]"
