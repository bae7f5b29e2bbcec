"""Versions, with what each changed, and rolling back."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from dashboard.accounts.access import ProjectRequest
from dashboard.control.config import EditConflict
from dashboard.pages.queries.paging import page_of
from dashboard.tuning.scope import Scope
from dashboard.tuning.versions import revisions, roll_back, version_or_404
from dashboard.tuning.views.scoped import based_on, scope_view, show


@scope_view()
def versions(request: ProjectRequest, scope: Scope) -> HttpResponse:
    page = page_of(scope.versions(), "number", request.GET.get("cursor"))
    return show(request, scope, "tuning/versions.html", revisions=revisions(scope, page.rows), next=page.next)


@scope_view()
@require_POST
def rollback(request: ProjectRequest, scope: Scope, number: int) -> HttpResponse:
    version = version_or_404(scope, number)
    try:
        saved = roll_back(scope, version, request.user, based_on(request))
    except EditConflict as conflict:
        messages.error(request, str(conflict))
    else:
        messages.success(request, f"Version {saved.number} has the values of version {number}, and is pushed.")
    return redirect(scope.url("versions"))
