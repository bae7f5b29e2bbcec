import pytest

from dashboard.history.agents import agent_named
from dashboard.tuning.scope import Scope


@pytest.fixture
def agent(project):
    return agent_named(project, "support")


@pytest.fixture
def scope(project, agent):
    """Makes a fresh one: a scope remembers the config that it first read."""
    return lambda: Scope(project, agent)
