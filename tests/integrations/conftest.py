import logging

import pytest

import runguard
from runguard.integrations.chat.links import links
from runguard.sdk import errors
from runguard.sdk.run import Run
from tests.integrations.dashboard import dashboard, dashboard_server  # noqa: F401
from tests.integrations.scripted_model import ScriptedModel


class Journal:
    """What RunGuard recorded in this process."""

    def __init__(self):
        self.sessions = {}
        """The entries of each session, by its id."""

    def entries(self, session=None):
        return self.sessions[session] if session else [entry for each in self.sessions.values() for entry in each]

    def steps(self, kind=None, session=None):
        readings = [entry.event for entry in self.entries(session) if type(entry.event).__name__ == "Reading"]
        return [reading for reading in readings if kind in (None, reading.type)]

    def kinds(self, session=None):
        """The user, model and tool steps, in order."""
        return [step.type for step in self.steps(session=session) if step.type != "handoff"]

    def handoffs(self):
        return [(step.via, step.agent, step.name, step.depth) for step in self.steps("handoff")]

    def verdicts(self, session=None):
        return [(entry.verdict.action, entry.verdict.reason) for entry in self.entries(session) if entry.verdict]


@pytest.fixture
def journal(monkeypatch):
    journal, emit = Journal(), Run._emit

    def noting(run, entry):
        journal.sessions.setdefault(run.id, []).append(entry)
        emit(run, entry)

    monkeypatch.setattr(Run, "_emit", noting)
    return journal


@pytest.fixture(scope="session")
def model_server():
    server = ScriptedModel()
    yield server
    server.close()


@pytest.fixture
def model(model_server):
    model_server.reset()
    return model_server


@pytest.fixture(autouse=True)
def faults(monkeypatch):
    """RunGuard contains its own faults, so a test fails on any that it leaves in this list."""
    faults = []
    handler = logging.Handler(logging.ERROR)
    handler.emit = lambda record: faults.append(handler.format(record))
    logging.getLogger("runguard").addHandler(handler)
    monkeypatch.setattr(errors, "_reported", set())
    monkeypatch.delenv("RUNGUARD_URL", raising=False)
    yield faults
    logging.getLogger("runguard").removeHandler(handler)
    runguard.uninstall()
    links.clear()
    assert not faults, "\n".join(faults)
