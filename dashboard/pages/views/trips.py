from django.core.exceptions import BadRequest
from django.http import HttpResponse, StreamingHttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from dashboard.accounts.access import ProjectRequest, project_view
from dashboard.history.models import Trip
from dashboard.pages.downloads import csv_response
from dashboard.pages.links import Links
from dashboard.pages.marks import mark_trip
from dashboard.pages.queries.trips import TripFilter
from dashboard.pages.views.filtered import filter_bar


@project_view()
def trips(request: ProjectRequest) -> HttpResponse:
    filters, context = filter_bar(TripFilter, request)
    return render(request, "pages/trips.html", context | {"page": filters.page(request.GET.get("cursor"))})


@project_view()
def trip_groups(request: ProjectRequest) -> HttpResponse:
    filters, context = filter_bar(TripFilter, request)
    page = filters.groups(request.GET.get("cursor"))
    kept = {name: request.GET.get(name) for name in ("action", "shadow", "mark")}
    context |= {"groups": page.rows, "next": page.next, "links": Links(request.project, **filters.parameters, **kept)}
    return render(request, "pages/trip_groups.html", context)


@project_view()
def export(request: ProjectRequest) -> StreamingHttpResponse:
    filters = TripFilter(request.project, request.GET)
    if not filters.is_valid():
        raise BadRequest(" ".join(f"{name}: {problems[0]}" for name, problems in filters.errors.items()))
    return csv_response(request, filters.trips())


@project_view()
def trip(request: ProjectRequest, pk: int) -> HttpResponse:
    return _to_session(request, get_object_or_404(Trip, project=request.project, pk=pk))


@project_view()
@require_POST
def mark(request: ProjectRequest, pk: int) -> HttpResponse:
    found = get_object_or_404(Trip, project=request.project, pk=pk)
    given = request.POST.get("mark")
    if given not in ("", *Trip.Mark.values):
        raise BadRequest("mark: give right, wrong or nothing.")
    mark_trip(found, given, request.user)
    return _to_session(request, found)


def _to_session(request: ProjectRequest, trip: Trip) -> HttpResponse:
    return redirect(reverse("pages:session", args=[request.project.slug, trip.session_id], query={"trip": trip.pk}))
