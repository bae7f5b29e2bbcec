"""Members, their roles, and joining by an invitation."""

from django.contrib import messages
from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db import IntegrityError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from dashboard.accounts.access import ProjectRequest, project_view, role_of
from dashboard.accounts.models import Invitation, Role
from dashboard.database import writing
from dashboard.workspace import credentials, members
from dashboard.workspace.forms import AccountForm, InvitationForm, RoleForm


@project_view(write=Role.ADMIN)
@never_cache
def member_list(request: ProjectRequest) -> HttpResponse:
    form, link = InvitationForm(request.POST or None), None
    if form.is_valid():
        _, secret = credentials.issue(Invitation, request.project, request.user, **form.cleaned_data)
        form, link = InvitationForm(), credentials.invitation_link(request, secret)
    context = {
        "memberships": request.project.memberships.select_related("user").order_by("user__username"),
        "invitations": credentials.visible(Invitation, request.project, request.user, request.role),
        "roles": Role.choices,
        "form": form,
        "link": link,
    }
    return render(request, "workspace/members.html", context)


@project_view(Role.ADMIN)
@require_POST
def set_role(request: ProjectRequest, pk: int) -> HttpResponse:
    membership, form = get_object_or_404(request.project.memberships, pk=pk), RoleForm(request.POST)
    try:
        if not form.is_valid():
            raise ValidationError("Choose viewer, operator or admin.")
        members.set_role(membership, form.cleaned_data["role"], request.user)
        messages.success(request, f"{membership.user} now has the {membership.role} role.")
    except ValidationError as error:
        messages.error(request, error.messages[0])
    return redirect("workspace:members", request.project.slug)


@project_view(write=Role.VIEWER)
@require_POST
def remove(request: ProjectRequest, pk: int) -> HttpResponse:
    membership = get_object_or_404(request.project.memberships, pk=pk)
    try:
        members.remove(membership, request.user, request.role)
    except ValidationError as error:
        messages.error(request, error.messages[0])
    else:
        messages.success(request, f"{membership.user} is no longer a member of {request.project}.")
        if membership.user == request.user:
            return redirect("pages:home")
    return redirect("workspace:members", request.project.slug)


@login_not_required
@never_cache
def join(request: HttpRequest, secret: str) -> HttpResponse:
    """Only a POST uses the link up, since chat apps fetch links to preview them."""
    invitation, user = Invitation.find(secret), request.user if isinstance(request.user, User) else None
    if invitation is None:
        return render(request, "workspace/invitation_gone.html", status=404)
    form = None if user else AccountForm(request.POST or None)
    if request.method == "POST" and (form is None or form.is_valid()):
        joining = form.save(commit=False) if form else user  # the slow hash is made outside the transaction
        assert joining is not None
        try:
            with writing():
                if form:
                    joining.save()
                members.join(invitation, joining)
        except (ValidationError, IntegrityError):
            messages.error(request, "Someone else has just taken this invitation, or that username.")
            return redirect(request.path)
        login(request, joining)
        return redirect(invitation.project)
    context = {"invitation": invitation, "form": form, "held": user and role_of(user, invitation.project)}
    return render(request, "workspace/join.html", context)
