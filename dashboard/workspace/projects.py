"""Changes and deletes what a project holds, and says so in its audit log."""

import logging
from typing import Any

from django.contrib.auth.models import User

from dashboard.accounts.audit import audit
from dashboard.accounts.models import Project
from dashboard.control.hub import hub
from dashboard.database import writing
from dashboard.history import deletion
from dashboard.history.models import Agent, Session

logger = logging.getLogger(__name__)


def update_project(project: Project, actor: User, **fields: Any) -> None:
    changed = {name: value for name, value in fields.items() if getattr(project, name) != value}
    if not changed:
        return
    detail = {name: f"{getattr(project, name)} → {value}" for name, value in changed.items()}
    vars(project).update(changed)
    with writing():
        project.save(update_fields=list(changed))
        audit(project, actor, "project.edit", project, **detail)


def delete_project(project: Project, actor: User) -> None:
    # Its audit log goes with it.
    logger.warning("%s deletes the project %s.", actor, project.slug)
    deletion.delete_project(project)


def delete_agent(agent: Agent, actor: User) -> None:
    deletion.delete_agent(agent)
    audit(agent.project, actor, "agent.delete", agent, steps=agent.steps)
    hub.publish(agent.project_id, {"kind": "config", "agents": [agent.pk]})


def delete_session(session: Session, actor: User) -> None:
    deletion.delete_session(session)
    audit(session.project, actor, "session.delete", session, agent=session.agent.name)
