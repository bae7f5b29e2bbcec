"""An operator's orders for single sessions."""

from typing import Literal

from dashboard.accounts.audit import audit
from dashboard.control.hub import hub
from dashboard.control.models import SessionOrder
from dashboard.database import writing
from dashboard.history.models import Session


def give(session: Session, do: Literal["stop", "continue"], author: object) -> SessionOrder:
    """The session obeys at its next call."""
    with writing():
        order = SessionOrder.objects.create(agent_id=session.agent_id, session=session, do=do, author=str(author)[:200])
        audit(session.project, author, f"session.{do}", session, agent=session.agent.name)
        hub.publish(session.project_id, {"kind": "config", "agents": [session.agent_id]})
    return order
