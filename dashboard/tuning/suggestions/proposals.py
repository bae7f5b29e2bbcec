"""A suggestion as it is offered: the edit, in words, with its backtest."""

from dataclasses import dataclass
from typing import Any
from urllib.parse import urlencode

import msgspec

from dashboard.history.models import Trip
from dashboard.tuning.backtests.results import Progress
from dashboard.tuning.backtests.running import QUICK_STEPS, Backtest
from dashboard.tuning.changes import Change
from dashboard.tuning.editor.form import ConfigForm
from dashboard.tuning.paths import merged
from dashboard.tuning.scope import Scope
from dashboard.tuning.suggestions.remedies import Search


@dataclass
class Proposal:
    title: str
    patch: dict[str, Any]
    """The fields that change, each whole: a table holds its other rows too."""
    changes: list[Change]
    backtest: Progress
    url: str
    """Of the editor, filled in."""


def propose(scope: Scope, title: str, edit: dict[str, Any], steps: int = QUICK_STEPS, **query: int) -> Proposal:
    values = merged(scope.saved.values, edit)
    url = f"{scope.get_absolute_url()}?{urlencode({'edit': msgspec.json.encode(edit), **query})}"
    changes = ConfigForm(scope, values, scope.saved.number).changes
    return Proposal(title, {name: values[name] for name in edit}, changes, Backtest(scope, values).start(steps), url)


@dataclass
class Advice:
    passes_already: bool
    proposals: list[Proposal]


def advise(trip: Trip) -> Advice:
    scope = Scope(trip.project, trip.agent)
    search = Search(scope, trip)
    remedies = search.remedies()
    proposals = [propose(scope, *remedy, QUICK_STEPS // len(remedies), trip=trip.pk) for remedy in remedies]
    return Advice(not remedies and search.passes({}), proposals)
