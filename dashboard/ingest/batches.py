"""Stores the SDK's batches, each exactly once."""

from collections import Counter

from django.utils import timezone
from msgspec.structs import asdict

from dashboard.accounts.models import Project
from dashboard.control.snapshots import capturing_nothing
from dashboard.database import insert_each, marks, select, update_each, writing
from dashboard.history.agents import TooManyAgents, agent_name
from dashboard.history.figures import spent_today
from dashboard.ingest.cleaning import clean, correct_clock, remove_text
from dashboard.ingest.models import Writer
from dashboard.ingest.ordering import OutOfTurn, Turn
from dashboard.ingest.store import agents_locked, write
from runguard.transport.wire import Batch, Receipt, Slice
from runguard.values import count, name_of

MOST_GAPS = 1000


def prepare(batch: Batch, project: Project, behind_s: float) -> None:
    """All that can be done before the transaction."""
    batch.writer = name_of(batch.writer)
    batch.dropped = {agent_name(agent): count(dropped) or 0 for agent, dropped in batch.dropped.items()}
    correct_clock(batch.slices, behind_s, project.kept_since().timestamp())
    for piece in batch.slices:
        clean(piece)


def commit(project: Project, batches: list[Batch]) -> list[Receipt]:
    """Prepared batches, in one transaction."""
    named = [{piece.agent for piece in batch.slices} | batch.dropped.keys() for batch in batches]
    with writing():
        agents = agents_locked(project, set().union(*named))
        in_order, late, dropped = _not_received_before(project, batches)
        textless = capturing_nothing(agents.values())  # a writer may not have heard of it yet, or never ask
        for slices in (in_order, *late):
            for piece in slices:
                if piece.agent in textless:
                    remove_text(piece)
            write(project, agents, slices)
        losers = [agents[name] for name in dropped if name in agents]
        for agent in losers:
            agent.dropped += dropped[agent.name]
        update_each(losers, ["dropped"])
        spend = spent_today(agents.values())
    return [
        Receipt(
            spend={name: spend[agents[name].pk] for name in names if name in agents},
            refused={name: str(TooManyAgents()) for name in names if name not in agents},
        )
        for names in named
    ]


def _not_received_before(project: Project, batches: list[Batch]) -> tuple[list[Slice], list[list[Slice]], Counter[str]]:
    names = {batch.writer for batch in batches}
    rows = select(Writer, f"project_id = %s AND name IN ({marks(names)})", [project.pk, *names], lock=True)
    writers = {writer.name: writer for writer in rows}
    in_order, late, dropped, now = list[Slice](), list[list[Slice]](), Counter[str](), timezone.now()
    for batch in batches:
        writer = writers.get(batch.writer) or writers.setdefault(
            batch.writer, Writer(project=project, name=batch.writer)
        )
        writer.seen_at = now
        if any(first <= batch.sequence <= last for first, last in writer.received):
            continue
        writer.received = _including(writer.received, batch.sequence)
        turn = Turn(writer.name, batch.sequence, max(first for first, _ in writer.received if first <= batch.sequence))
        if batch.sequence < writer.received[-1][1]:
            late.append(_out_of_turn(batch, turn))
        else:
            in_order += _out_of_turn(batch, turn) if turn.unbroken_since else batch.slices
        dropped.update(batch.dropped)
    update_each([writer for writer in writers.values() if writer.pk], ("received", "seen_at"))
    insert_each([writer for writer in writers.values() if not writer.pk])
    return in_order, late, dropped


def _out_of_turn(batch: Batch, turn: Turn) -> list[Slice]:
    return [OutOfTurn(**asdict(piece), turn=turn) for piece in batch.slices]


def _including(ranges: list[list[int]], number: int) -> list[list[int]]:
    joined: list[list[int]] = []
    for first, last in sorted([*ranges, [number, number]]):
        if joined and joined[-1][1] + 1 == first:
            joined[-1][1] = last
        else:
            joined.append([first, last])
    if len(joined) > MOST_GAPS:  # the oldest gap is a batch that its writer gave up on long ago
        joined[:2] = [[joined[0][0], joined[1][1]]]
    return joined
