"""Suggestions. Each is backtested as it is shown, so pages fetch them after they have loaded."""

from django.http import HttpResponse
from django.shortcuts import get_object_or_404

from dashboard.accounts.access import ProjectRequest, project_view
from dashboard.history.models import Trip
from dashboard.pages.queries.paging import page_of
from dashboard.tuning.scope import Scope
from dashboard.tuning.suggestions.budget import FEWEST_SESSIONS, suggest_budget
from dashboard.tuning.suggestions.proposals import advise, propose
from dashboard.tuning.views.scoped import scope_view, show

WRONG_TRIPS_SHOWN = 10


@scope_view()
def advice(request: ProjectRequest, scope: Scope) -> HttpResponse:
    wrong = (scope.agent or scope.project).trips.filter(mark=Trip.Mark.WRONG).select_related("session", "project")
    page = page_of(wrong, "time", request.GET.get("cursor"), WRONG_TRIPS_SHOWN)
    return show(request, scope, "tuning/advice.html", trips=page.rows, next=page.next)


@scope_view()
def budget(request: ProjectRequest, scope: Scope) -> HttpResponse:
    found = suggest_budget(scope)
    if "brief" in request.GET:
        return show(request, scope, "tuning/budget_hint.html", budget=found)
    proposal = found and propose(scope, found.title, found.edit)
    return show(request, scope, "tuning/budget.html", budget=found, proposal=proposal, fewest=FEWEST_SESSIONS)


@project_view()
def for_trip(request: ProjectRequest, pk: int) -> HttpResponse:
    trip = get_object_or_404(request.project.trips.select_related("agent", "session"), pk=pk)
    template = "tuning/remedies.html" if "bare" in request.GET else "tuning/remedies_card.html"
    return show(request, Scope(request.project, trip.agent), template, trip=trip, advice=advise(trip))
