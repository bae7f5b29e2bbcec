"""Agent keys and tokens. A secret is in the answer to the request that made it, and nowhere else."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from dashboard.accounts.access import ProjectRequest, project_view
from dashboard.accounts.models import AgentKey, Credential, Role, Token
from dashboard.workspace import credentials
from dashboard.workspace.forms import CredentialForm


@project_view(Role.ADMIN)
@never_cache
def keys(request: ProjectRequest) -> HttpResponse:
    return _page(request, AgentKey, "workspace/keys.html")


@project_view(write=Role.VIEWER)
@never_cache
def tokens(request: ProjectRequest) -> HttpResponse:
    return _page(request, Token, "workspace/tokens.html")


@require_POST
def revoke(request: ProjectRequest, pk: int, kind: type[Credential], page: str) -> HttpResponse:
    credential = get_object_or_404(credentials.visible(kind, request.project, request.user, request.role), pk=pk)
    credentials.revoke(credential, request.user)
    messages.success(request, f"The {credentials.NOUNS[kind]} {credential} is revoked.")
    return redirect(f"workspace:{page}", request.project.slug)


revoke_as_admin = project_view(Role.ADMIN)(revoke)
revoke_own = project_view(write=Role.VIEWER)(revoke)


def _page(request: ProjectRequest, kind: type[Credential], template: str) -> HttpResponse:
    form, secret = CredentialForm(request.POST if request.method == "POST" else None), None
    if form.is_valid():
        _, secret = credentials.issue(kind, request.project, request.user, form.cleaned_data["name"])
        form = CredentialForm()
    context = {
        "credentials": credentials.visible(kind, request.project, request.user, request.role),
        "form": form,
        "secret": secret,
        "api_url": credentials.public_url(request, "/api"),
    }
    return render(request, template, context)
