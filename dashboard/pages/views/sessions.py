from django.contrib import messages
from django.core.exceptions import BadRequest
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from dashboard.accounts.access import ProjectRequest, project_view
from dashboard.accounts.models import Role
from dashboard.control import orders
from dashboard.history import journal
from dashboard.history.models import Session
from dashboard.pages.downloads import replay_response
from dashboard.pages.excerpts import Words
from dashboard.pages.parameters import whole_number
from dashboard.pages.queries.sessions import SessionFilter
from dashboard.pages.queries.timeline import Timeline
from dashboard.pages.session.page import SessionPage
from dashboard.pages.session.shown_steps import ShownStep
from dashboard.pages.views.filtered import filter_bar
from dashboard.workspace.projects import delete_session

ORDERS_GIVEN = {
    "stop": "The session will be stopped at its next call.",
    "continue": "The session may continue. A cap that it has reached holds until you raise it.",
}


@project_view()
def sessions(request: ProjectRequest) -> HttpResponse:
    filters, context = filter_bar(SessionFilter, request)
    page = filters.page(request.GET.get("cursor"))
    excerpts = Words(filters.cleaned_data["q"]).first_excerpts(page.rows)
    rows = [(found, excerpts.get(found.pk)) for found in page.rows]
    return render(request, "pages/sessions.html", context | {"rows": rows, "next": page.next})


@project_view()
def session(request: ProjectRequest, pk: int) -> HttpResponse:
    found = _session(request, pk)
    places = {name: whole_number(request.GET.get(name)) for name in ("trip", "step", "start")}
    page = SessionPage(found, **places, words=request.GET.get("q", "")[:200])
    context = {"page": page, "session": found, "may_operate": request.role.includes(Role.OPERATOR)}
    return render(request, "pages/session.html", context)


@project_view()
def step(request: ProjectRequest, pk: int, number: int) -> HttpResponse:
    """One step in full, for a row of the timeline that was opened."""
    timeline = Timeline(journal.entries(_session(request, pk)))
    if number >= len(timeline.rows):
        raise Http404("No such step.")
    shown = ShownStep(timeline, timeline.rows[number], is_opened=True)
    return render(request, "pages/session/step_in_full.html", {"step": shown})


@project_view()
@require_POST
def order(request: ProjectRequest, pk: int) -> HttpResponse:
    found, do = _session(request, pk), request.POST.get("do")
    if do not in ORDERS_GIVEN:
        raise BadRequest("do: give stop or continue.")
    orders.give(found, "stop" if do == "stop" else "continue", request.user)
    messages.success(request, ORDERS_GIVEN[do])
    return redirect(found)


@project_view()
def download(request: ProjectRequest, pk: int) -> HttpResponse:
    return replay_response(_session(request, pk))


@project_view(Role.ADMIN)
@require_POST
def delete(request: ProjectRequest, pk: int) -> HttpResponse:
    delete_session(_session(request, pk), request.user)
    messages.success(request, "The session is deleted.")
    return redirect("pages:sessions", request.project.slug)


def _session(request: ProjectRequest, pk: int) -> Session:
    return get_object_or_404(request.project.sessions.select_related("agent"), pk=pk)
