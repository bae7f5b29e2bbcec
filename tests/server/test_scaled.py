"""Two web processes, a worker and a scheduler, on PostgreSQL and Redis."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from types import SimpleNamespace

import pytest

from tests.server.runs import healthy, looping, sliced
from tests.server.test_serve import BALANCE
from tests.server.wire import edit, live, next_snapshot, post_batch, shared_state
from tests.support.server import Server
from tests.support.services import Postgres, Redis, scaled_environment
from tests.support.waiting import eventually


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with ExitStack() as stack:
        postgres, redis = stack.enter_context(Postgres()), stack.enter_context(Redis())
        environment = scaled_environment(postgres, redis)
        web = [Server(tmp_path_factory.mktemp("web"), **environment) for _ in range(2)]
        for server in web:
            stack.callback(server.kill)
        with ThreadPoolExecutor() as pool:  # at once, so that they race to migrate
            list(pool.map(Server.start, web))
        for command in ("worker", "beat"):
            stack.callback(stack.enter_context(web[0].spawn(command)).kill)
        yield SimpleNamespace(postgres=postgres, redis=redis, web=web)


def searchable(server, word):
    return server.api("GET", f"/api/sessions?q={word}")["results"]


def test_an_edit_through_one_process_reaches_agents_on_the_other(site):
    with live(site.web[0], "edited") as socket:
        next_snapshot(socket)
        edit(site.web[1], "edited", budget_usd=2)
        assert next_snapshot(socket).dashboard == {"budget_usd": 2}


def test_batches_sent_to_both_at_once_count_once(site):
    run = looping()

    def send(number):
        slices = [sliced(run, agent=agent) for agent in ("ab", "ba")[number // 2 % 2]]
        return post_batch(site.web[number % 2], *slices, writer=f"racer {number // 2}").status

    with ThreadPoolExecutor(8) as pool:
        assert set(pool.map(send, range(60))) == {200}
    assert shared_state(site.web[0], "a").steps == 30 * run.recorder.state.breaker.steps
    site.web[0].shell(BALANCE)


def test_it_carries_on_after_postgresql_and_redis_restart(site):
    first, second = site.web
    with live(first, "survivor") as socket:
        next_snapshot(socket)
        piece = sliced(healthy(1, "phoenix"), agent="survivor")
        site.redis.stop()
        site.postgres.stop()
        try:
            assert post_batch(first, piece, writer="survivor").status == 503
            assert [first.request("GET", probe).status for probe in ("/healthz", "/livez")] == [503, 200]
        finally:
            site.postgres.start()
            site.redis.start()
        eventually(lambda: post_batch(first, piece, writer="survivor").status == 200)
        eventually(lambda: second.request("GET", "/healthz").status == 200)
        edit(second, "survivor", max_turns=7)
        assert next_snapshot(socket).dashboard == {"max_turns": 7}
    eventually(lambda: searchable(second, "phoenix"))


def test_an_embedded_server_moves_to_postgresql(site, tmp_path):
    def everything(server):
        return [server.api("GET", f"/api/{name}") for name in ("agents", "trips", "sessions?q=refund")]

    with Server(tmp_path) as old:
        post_batch(old, sliced(looping(), closed=True, state=b"engine"))
        edit(old, "support", budget_usd=2)
        eventually(lambda: searchable(old, "refund"))
        before = everything(old)
    old.environment["RUNGUARD_DATABASE_URL"] = site.postgres.new_database()
    done = old.run("import_sqlite", str(tmp_path / "data"))
    assert done.returncode == 0, done.stderr
    assert "Use an empty one" in old.run("import_sqlite", str(tmp_path / "data")).stderr
    with old as moved:
        assert everything(moved) == before
        assert post_batch(moved, sliced(looping()), sliced(looping(), "two"), sequence=1).status == 200
        assert shared_state(moved, "support").state == b"engine"
        moved.shell(BALANCE)
