"""Deletes history: from the chunks, the search index and the rollups alike, in transactions short enough for ingest."""

from django.db.models import QuerySet
from django.dispatch import Signal

from dashboard.accounts.models import AgentKey, Invitation, Membership, Project, Token
from dashboard.database import update_each, writing
from dashboard.history.agents import lock_agents
from dashboard.history.figures import spent_today, today
from dashboard.history.journal import groups, journals
from dashboard.history.models import Agent, Chunk, Session
from dashboard.history.rollups import Ledger
from dashboard.history.search import remove_chunks
from dashboard.history.tally import Tally

ENTRIES_PER_TRANSACTION = 750

sessions_deleting = Signal()
"""Sent with `sessions`, a query set, inside the transaction that is about to delete them."""
project_deleting = Signal()
"""Sent with `project`, inside the transaction that is about to hide it."""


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


def delete_session(session: Session) -> None:
    """Money stays spent: what it cost today still counts against its agent's daily budget."""
    with writing():
        for agent in lock_agents([session.agent_id]):
            day, before = today(), spent_today([agent])[agent.pk].usd
            delete_sessions(Session.objects.filter(pk=session.pk))
            earlier = agent.deleted_usd if agent.deleted_day == day else 0.0
            agent.deleted_day, agent.deleted_usd = day, earlier + before - spent_today([agent])[agent.pk].usd
            update_each([agent], ("deleted_day", "deleted_usd"))


def delete_agent(agent: Agent) -> None:
    """With its config. If it is still running, it comes back with its next step."""
    _delete_with_sessions(Agent.objects.filter(pk=agent.pk), Agent.objects.filter(pk=agent.pk))


def delete_project(project: Project) -> None:
    """It is out of everyone's reach at once, however large it is. `purge_projects` removes what it holds."""
    with writing():
        project_deleting.send(Project, project=project)
        for way_in in Membership, AgentKey, Token, Invitation:
            way_in.objects.filter(project=project).delete()
        # No slug that is made from a name has a dot, so the old one is free again.
        Project.objects.filter(pk=project.pk).update(deleted=True, slug=f"deleted.{project.pk}")


def purge_projects() -> None:
    for pk in list(Project.with_deleted.filter(deleted=True).values_list("pk", flat=True)):
        _delete_with_sessions(Project.with_deleted.filter(pk=pk), Agent.objects.filter(project=pk))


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
