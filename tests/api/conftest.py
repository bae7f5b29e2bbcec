import json

import pytest


@pytest.fixture
def send(api):
    """A request with a JSON body, or with bytes as they are."""

    def request(method, path, body=b""):
        return api.generic(method, path, body if isinstance(body, bytes) else json.dumps(body), "application/json")

    return request
