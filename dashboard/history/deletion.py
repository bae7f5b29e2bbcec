"""Deletes history: from the chunks, the search index and the rollups alike, in transactions short enough for ingest."""

from django.db.models import QuerySet
from django.dispatch import Signal

from dashboard.accounts.models import AgentKey, Project
from dashboard.database import update_each, writing
from dashboard.history.agents import lock_agents
from dashboard.history.journal import groups, journals
from dashboard.history.models import Agent, Chunk, Session
from dashboard.history.rollups import Ledger
from dashboard.history.search import remove_chunks
from dashboard.history.tally import Tally

ENTRIES_PER_TRANSACTION = 2000

sessions_deleting = Signal()
"""Sent with `sessions`, a query set, inside the transaction that is about to delete them."""


def delete_sessions(sessions: QuerySet[Session]) -> int:
    """The result is how many there were."""
    deleted = 0
    while found := list(sessions.select_related(None).only("agent", "entries")[:2000]):
        for group in groups(found, ENTRIES_PER_TRANSACTION):
            with writing():
                agents = {agent.pk: agent for agent in lock_agents(session.agent_id for session in group)}
                # Read again under the lock: one that has just had a step may no longer be due.
                deleted += _delete(sessions.filter(pk__in=[session.pk for session in group]), agents)
    return deleted


def delete_agent(agent: Agent) -> None:
    """With its config. If it is still running, it comes back with its next step."""
    _delete_with_sessions(Agent.objects.filter(pk=agent.pk), Agent.objects.filter(pk=agent.pk))


def delete_project(project: Project) -> None:
    for key in AgentKey.usable().filter(project=project):
        key.revoke()
    _delete_with_sessions(Project.objects.filter(pk=project.pk), Agent.objects.filter(project=project))


def _delete_with_sessions(owner: QuerySet, agents: QuerySet[Agent]) -> None:
    sessions = Session.objects.filter(agent__in=agents)
    delete_sessions(sessions)
    with writing():
        lock_agents(agents.values_list("pk", flat=True))
        delete_sessions(sessions)  # those that arrived meanwhile
        owner.delete()


def _delete(sessions: QuerySet[Session], agents: dict[int, Agent]) -> int:
    ledger, pks = Ledger(), []
    for session, entries in journals(sessions):
        pks.append(session.pk)
        agents[session.agent_id].steps -= session.steps
        ledger.count_session(session, -1)
        Tally.undo(session, entries, ledger)
    ledger.apply()
    update_each(list(agents.values()), ["steps"])
    remove_chunks(Chunk.objects.filter(session__in=pks))
    doomed = Session.objects.filter(pk__in=pks)
    sessions_deleting.send(Session, sessions=doomed)
    doomed.delete()
    return len(pks)
