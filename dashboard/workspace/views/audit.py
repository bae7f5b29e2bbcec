from django.http import HttpResponse
from django.shortcuts import render

from dashboard.accounts.access import ProjectRequest, project_view
from dashboard.accounts.models import Role
from dashboard.pages.queries.paging import page_of
from dashboard.workspace.audit_log import events


@project_view(Role.ADMIN)
def audit_log(request: ProjectRequest) -> HttpResponse:
    page = page_of(events(request.project, request.GET.get("q", "")), "id", request.GET.get("cursor"))
    return render(request, "workspace/audit.html", {"page": page})
