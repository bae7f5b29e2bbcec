"""Pauses the agents that firing rules say should be."""

from alerts.models import Incident
from alerts.watch import locked
from dashboard.accounts.models import Project
from dashboard.control.config import pause


def pause_agents(project: Project) -> None:
    """Each in a transaction of its own: holding several agents' locks could deadlock with ingest."""
    due = project.incidents.filter(resolved_at=None, pause=Incident.Pause.DUE)
    for incident in list(due):
        with locked(project.pk):
            still_due = due.filter(pk=incident.pk).update(pause=Incident.Pause.HELD)
            if still_due and (agent := project.agents.filter(name=incident.agent).first()):
                pause(agent, f"rule {incident.name}", incident.summary)
