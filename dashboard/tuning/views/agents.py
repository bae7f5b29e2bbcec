"""The list of agents, and what can be done to one as a whole."""

from django.contrib import messages
from django.db.models import F
from django.db.models.functions import Lower
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from dashboard.accounts.access import ProjectRequest, project_view
from dashboard.control import config
from dashboard.pages.queries.paging import page_at
from dashboard.tuning.scope import Scope
from dashboard.tuning.status import instances_of, statuses
from dashboard.tuning.views.scoped import scope_view, show
from runguard.values import name_of


@project_view()
def agents(request: ProjectRequest) -> HttpResponse:
    name = name_of(request.GET.get("name", "")).strip()
    matching = request.project.agents.filter(name__icontains=name).order_by("-paused", Lower("name"), "pk")
    page = page_at(lambda start, stop: matching[start:stop], request.GET.get("cursor"))
    context = {"statuses": statuses(request.project, page.rows), "name": name, "next": page.next}
    return render(request, "tuning/agents.html", context)


@scope_view()
def head(request: ProjectRequest, scope: Scope) -> HttpResponse:
    """The part of a page that follows the agent live."""
    return show(request, scope, "tuning/head.html")


@scope_view()
def instances(request: ProjectRequest, scope: Scope) -> HttpResponse:
    laggards_first = F("applied").asc(nulls_first=True), "host", "pid", "pk"
    ordered = instances_of(scope).select_related("agent").order_by(*laggards_first)
    page = page_at(lambda start, stop: ordered[start:stop], request.GET.get("cursor"))
    return show(request, scope, "tuning/instances.html", instances=page.rows, next=page.next)


@project_view()
@require_POST
def pause(request: ProjectRequest, pk: int) -> HttpResponse:
    agent = get_object_or_404(request.project.agents, pk=pk)
    config.pause(agent, request.user, request.POST.get("note", "")[: config.NOTE_CHARS])
    return redirect(agent)


@project_view()
@require_POST
def resume(request: ProjectRequest, pk: int) -> HttpResponse:
    agent = get_object_or_404(request.project.agents, pk=pk)
    config.resume(agent, request.user)
    messages.success(request, "The agent is resumed.")
    return redirect(agent)
