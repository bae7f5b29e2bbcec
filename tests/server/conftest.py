import pytest

from tests.support.server import Server

pytest.register_assert_rewrite("tests.support.recount")


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("server")) as running:
        yield running
        assert "Traceback" not in running.log, running.log
