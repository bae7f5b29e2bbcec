"""Decides what the page of one session shows: which trip it explains, and which stretch of the timeline."""

from collections import defaultdict
from functools import cached_property
from itertools import islice

from dashboard.control.models import SessionOrder
from dashboard.history import journal
from dashboard.history.models import EngineState, Session, Trip
from dashboard.pages.charts import Figure
from dashboard.pages.charts.session import StepCharts
from dashboard.pages.excerpts import Words
from dashboard.pages.queries.agent_tree import Node, agent_tree
from dashboard.pages.queries.sessions import is_running
from dashboard.pages.queries.timeline import Note, Row, Timeline
from dashboard.pages.session.shown_steps import ShownStep
from dashboard.pages.session.thresholds import Threshold, crossed_by, similarity_for
from dashboard.pages.session.window import MOST_STEPS, Window
from runguard.config import Policy
from runguard.reasons import Reason

MOST_LISTED = 50
CARDS = ("scores", "cost", "agents", "tokens", "breaker", "facts")
FIRST_CARDS: dict[str, str] = {
    Reason.BUDGET_EXCEEDED: "cost",
    Reason.HISTORY_DRIFT: "cost",
    Reason.CONTEXT_DRIFT: "tokens",
    Reason.SESSION_DRIFT: "tokens",
    Reason.DEPTH_EXCEEDED: "agents",
    Reason.ESCALATION_LOOP: "agents",
    Reason.DELEGATION_LOOP: "agents",
    Reason.PROCESS_CYCLE: "agents",
}


class SessionPage:
    """`trip` is the key of one to explain; `step` is one to show, and `start` the first of the window."""

    def __init__(self, session: Session, trip: int | None, step: int | None, start: int | None, words: str) -> None:
        self.session, self.step = session, step
        self.timeline = Timeline(journal.entries(session))
        self.is_running = is_running(session)
        self._trip_pk, self._start, self.words = trip, start, words

    @property
    def seconds(self) -> float:
        return (self.session.last_at - self.session.started_at).total_seconds()

    @cached_property
    def trips(self) -> list[Trip]:
        """The latest ones, in order."""
        return list(self.session.trips.select_related("marked_by").order_by("-position")[:MOST_LISTED])[::-1]

    @cached_property
    def trip(self) -> Trip | None:
        """The one asked for, or else the latest stop, or else the latest."""
        asked = self._trip_pk and self.session.trips.filter(pk=self._trip_pk).first()
        return asked or max(self.trips, key=lambda trip: (trip.action == "stop", trip.position), default=None)

    @cached_property
    def trip_step(self) -> int:
        return max(self.timeline.step_before(self.trip.position), 0) if self.trip else 0

    @cached_property
    def evidence(self) -> list[int]:
        return self.timeline.numbers_of(self.trip.steps, self.trip_step) if self.trip else []

    @cached_property
    def policy(self) -> Policy:
        """In force at the trip or, with none, at the end."""
        return self.timeline.policy_at(self.trip.position if self.trip else None)

    @cached_property
    def budget_usd(self) -> float | None:
        return self.timeline.policy_at().config.budget_usd

    @cached_property
    def threshold(self) -> Threshold | None:
        return crossed_by(self.trip, self.policy) if self.trip else None

    @cached_property
    def matches(self) -> dict[int, str]:
        """By number, an excerpt of the first steps that hold a word which the reader searched for."""
        words = Words(self.words)
        found = ((row.number, excerpt) for row in self.timeline.rows if (excerpt := words.excerpt(row.entry)))
        return dict(islice(found, MOST_LISTED)) if words else {}

    @property
    def may_match_later(self) -> bool:
        return len(self.matches) == MOST_LISTED

    @cached_property
    def is_following(self) -> bool:
        """The window stays on the newest steps."""
        placed = self._start is not None or self.step is not None or self._trip_pk or self.matches
        return self.is_running and not placed

    @cached_property
    def window(self) -> Window:
        total = len(self.timeline.rows)
        if self._start is not None:
            return Window(self._start, total)
        return Window.at_end(total) if self.is_following else Window.leading_to(self._first_wanted(), total)

    @property
    def opening_notes(self) -> list[tuple[Note, Trip | None]]:
        return [] if self.window.start else self._notes[-1]

    @cached_property
    def steps(self) -> list[ShownStep]:
        stretch = range(self.evidence[0], self.evidence[-1] + 1) if self.evidence else range(0)
        return [
            ShownStep(
                self.timeline,
                self.timeline.rows[number],
                in_stretch=number in stretch,
                is_evidence=number in self.evidence,
                is_wanted=number == self.step,
                excerpt=self.matches.get(number, ""),
                notes=self._notes[number],
            )
            for number in self.window.numbers
        ]

    @cached_property
    def transitions(self) -> list[Note]:
        return [note for note in self.timeline.notes if note.kind == "circuit"][-MOST_LISTED:]

    @cached_property
    def agents(self) -> list[Node]:
        return agent_tree(self.timeline.rows, self.session.agent.name)

    @cached_property
    def order(self) -> SessionOrder | None:
        """The latest that an operator gave."""
        return self.session.orders.order_by("pk").last()

    @cached_property
    def may_run_again(self) -> bool:
        """A session with a caller's id can be reopened, so an order for it still matters once it is closed."""
        return not self.session.closed or EngineState.objects.filter(session=self.session).exists()

    @property
    def is_held(self) -> bool:
        """Would letting it continue change anything?"""
        ordered_to_stop = self.order is not None and self.order.do == "stop"
        return ordered_to_stop or (self.session.circuit != "closed" and self.session.stops > 0)

    @cached_property
    def parent(self) -> Session | None:
        return (
            self.session.project.sessions.filter(external_id=self.session.parent).first()
            if self.session.parent
            else None
        )

    @cached_property
    def children(self) -> list[Session]:
        started = self.session.project.sessions.filter(parent=self.session.external_id).exclude(parent="")
        return list(started.select_related("agent")[:MOST_LISTED])

    @cached_property
    def scores_chart(self) -> Figure | None:
        return self._charts.scores(self._similarity_threshold)

    @cached_property
    def cost_chart(self) -> Figure | None:
        return self._charts.cost(self.budget_usd)

    @cached_property
    def tokens_chart(self) -> Figure | None:
        return self._charts.tokens()

    @cached_property
    def step_address(self) -> str:
        """Up to the number of a step to show."""
        return f"{self.session.get_absolute_url()}?{f'trip={self._trip_pk}&' if self._trip_pk else ''}step="

    @property
    def cards(self) -> list[str]:
        """The templates beside the timeline. The one that explains the trip comes first."""
        first = FIRST_CARDS.get(self._reason)
        return [f"pages/session/{card}.html" for card in sorted(CARDS, key=lambda card: card != first)]

    @property
    def _reason(self) -> str:
        return self.trip.reason if self.trip else ""

    @cached_property
    def _charts(self) -> StepCharts:
        return StepCharts(self.timeline.rows, self.evidence, self._reason, self.step_address)

    def _first_wanted(self) -> int:
        if self.step is not None:
            return self.step
        if self.matches:
            return min(self.matches)
        return max(min([self.trip_step, *self.evidence]), self.trip_step - MOST_STEPS // 2)

    def _similarity_threshold(self, row: Row) -> float:
        return similarity_for(self._reason, row.reading.name, self.timeline.policy_at(row.position))

    @cached_property
    def _notes(self) -> defaultdict[int, list[tuple[Note, Trip | None]]]:
        """By the number of the step that they follow."""
        trips = {trip.position: trip for trip in [*self.trips, self.trip] if trip}
        notes = defaultdict(list)
        for note in self.timeline.notes:
            notes[note.after].append((note, trips.get(note.position)))
        return defaultdict(list, {after: found[-MOST_LISTED:] for after, found in notes.items()})
