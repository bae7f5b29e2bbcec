"""The config editor, and the review beside it."""

from typing import Any

import msgspec
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST

from dashboard.accounts.access import ProjectRequest
from dashboard.accounts.models import Role
from dashboard.control import config
from dashboard.history.journal import recorded
from dashboard.history.models import Trip
from dashboard.pages.parameters import whole_number
from dashboard.tuning.backtests.running import Backtest
from dashboard.tuning.changes import changes_between, rebased
from dashboard.tuning.editor.form import ConfigForm
from dashboard.tuning.paths import merged
from dashboard.tuning.programs import opening_steps
from dashboard.tuning.scope import Scope
from dashboard.tuning.tasks import carry_on
from dashboard.tuning.versions import version_or_404
from dashboard.tuning.views.scoped import based_on, scope_view, show
from runguard.config import check


@scope_view()
def editor(request: ProjectRequest, scope: Scope) -> HttpResponse:
    tools = sorted({step.name for step in opening_steps(scope.sessions()) if step.type == "tool"})
    return edit(request, scope, "tuning/editor.html", known_names=tools[:200], trip=_trip(request, scope))


def edit(request: ProjectRequest, scope: Scope, template: str, **context: Any) -> HttpResponse:
    """Shows and saves a page that holds some or all of the form."""
    if request.method != "POST":
        form = ConfigForm(scope, _proposed(request, scope), scope.saved.number, focus=request.GET.get("field", ""))
        return show(request, scope, template, form=form, **context)
    form = ConfigForm.posted(scope, request.POST, based_on(request))
    note = context["note"] = request.POST.get("note", "")[: config.NOTE_CHARS]
    if form.errors:
        return show(request, scope, template, 400, form=form, **context)
    if not form.changes:
        messages.info(request, "Nothing was changed.")
        return redirect(request.path)
    try:
        version = config.save(
            scope.project, scope.agent, form.values, author=request.user, note=note, based_on=form.based_on
        )
    except config.EditConflict as conflict:
        scope = Scope(scope.project, scope.agent)
        context |= {"conflict": conflict.theirs, "their_changes": changes_between(form.base, scope.saved.values)}
        form = ConfigForm(scope, rebased(form.values, form.base, scope.saved.values), scope.saved.number)
        return show(request, scope, template, 409, form=form, **context)
    messages.success(request, f"Version {version.number} is saved and pushed.")
    return redirect(request.path)


@scope_view(write=Role.VIEWER)
@require_POST
def review(request: ProjectRequest, scope: Scope) -> HttpResponse:
    """What the form as it stands would change, and its backtest. Nothing is saved."""
    form = ConfigForm.posted(scope, request.POST, based_on(request))
    trip, whole = _trip(request, scope), "backtest" in request.POST
    context: dict[str, Any] = {"form": form, "trip": trip}
    if not form.errors and (form.changes or whole):
        backtest = Backtest(scope, form.values)
        progress = context["progress"] = backtest.start()
        if whole and not progress.done:
            context["job"] = carry_on(backtest, progress)
        if trip:
            context["upheld_by"] = backtest.judge(trip.session, recorded(trip.session)).upholding(trip)
    return show(request, scope, "tuning/review_update.html", **context)


@scope_view()
def backtest_job(request: ProjectRequest, scope: Scope, number: int) -> HttpResponse:
    job = get_object_or_404(request.project.backtests, pk=number, agent=scope.agent)
    return show(request, scope, "tuning/backtest.html", job=job, progress=job.progress)


def _proposed(request: ProjectRequest, scope: Scope) -> dict[str, Any]:
    """A link may fill the form in, with an old version or a suggestion."""
    if "version" in request.GET:
        return version_or_404(scope, whole_number(request.GET.get("version"))).values
    try:
        return merged(scope.saved.values, check(msgspec.json.decode(request.GET.get("edit", "{}"), type=dict)))
    except (ValueError, RecursionError) as error:
        messages.error(request, f"The edit in this link was left out. {str(error)[:200]}")
        return scope.saved.values


def _trip(request: ProjectRequest, scope: Scope) -> Trip | None:
    """The one that the reader came from."""
    trips = (scope.agent or scope.project).trips.select_related("session", "project")
    return trips.filter(pk=pk).first() if (pk := whole_number(request.GET.get("trip"))) else None
