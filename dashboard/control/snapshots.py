"""Reads all that the server decides for an agent. In plain SQL, since every remote check asks."""

from collections.abc import Collection

import msgspec

from dashboard.database import fetch, marks
from dashboard.history.figures import SPENT_ON_A_DAY, daily_spend, today
from dashboard.history.models import Agent
from runguard.transport.wire import Order, Snapshot

MOST_ORDERS_SENT = 500

# One statement, so that the version always belongs to the values.
_LAYERS = f"""
SELECT agent.id, agent.name, agent.paused, own.number, own."values", defaults.number, defaults."values",
    {SPENT_ON_A_DAY}
FROM history_agent agent
LEFT JOIN control_configversion own ON own.id = (
    SELECT id FROM control_configversion WHERE agent_id = agent.id ORDER BY number DESC LIMIT 1)
LEFT JOIN control_configversion defaults ON defaults.id = (
    SELECT id FROM control_configversion WHERE agent_id IS NULL AND project_id = agent.project_id
    ORDER BY number DESC LIMIT 1)
WHERE agent.id IN ({{}})
"""
_ORDERS = """
SELECT given.agent_id, session.external_id, given.id, given."do"
FROM control_sessionorder given JOIN history_session session ON session.id = given.session_id
WHERE given.agent_id IN ({}) ORDER BY given.id DESC
"""


def snapshot(agent: Agent) -> Snapshot:
    return snapshots([agent]).get(agent.pk) or Snapshot(agent=agent.name, version=0)


def snapshots(agents: Collection[Agent]) -> dict[int, Snapshot]:
    """By the agent's key, for those that still exist. Any number take two queries."""
    found = without_orders(agents)
    for agent, session, number, do in fetch(_ORDERS.format(marks(found)), list(found)):
        if len(found[agent].orders) < MOST_ORDERS_SENT:
            found[agent].orders.setdefault(session, Order(number, do))
    return found


def without_orders(agents: Collection[Agent]) -> dict[int, Snapshot]:
    day = today()
    rows = fetch(_LAYERS.format(marks(agents)), [day, day, *(agent.pk for agent in agents)])
    return {
        pk: Snapshot(
            agent=name,
            version=max(own_number or 0, project_number or 0),
            project=msgspec.json.decode(project or "{}"),
            dashboard=msgspec.json.decode(own or "{}"),
            paused=bool(paused),
            spend=daily_spend(day, usd),
        )
        for pk, name, paused, own_number, own, project_number, project, usd in rows
    }


def capturing_nothing(agents: Collection[Agent]) -> set[str]:
    """The names of those whose text is not to be stored. No layer can undo another's `capture="none"`."""
    rulings = without_orders(agents).values()
    return {own.agent for own in rulings if "none" in (own.project.get("capture"), own.dashboard.get("capture"))}
