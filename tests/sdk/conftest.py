import pytest

import runguard
from runguard.sdk import errors
from tests.sdk.stand_in import StandIn


@pytest.fixture(autouse=True)
def clean_sdk(monkeypatch):
    """No server from the environment, nothing left installed, and no fault of ours passed over in silence."""
    for name in ("RUNGUARD_URL", "RUNGUARD_API_KEY", "RUNGUARD_AGENT"):
        monkeypatch.delenv(name, raising=False)
    faults = set()
    monkeypatch.setattr(errors, "_reported", faults)
    yield faults
    runguard.uninstall()
    assert not faults


@pytest.fixture
def stand_in():
    with StandIn() as server:
        yield server
        server.fault = None
        runguard.uninstall()
