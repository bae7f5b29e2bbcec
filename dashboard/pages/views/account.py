"""Signing in and out, and where a person lands."""

from django.contrib.auth import views as auth
from django.contrib.messages.views import SuccessMessageMixin
from django.db.models import Exists, OuterRef
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from dashboard.accounts.access import projects_of
from dashboard.accounts.sign_in import SignInForm
from dashboard.history.models import Agent


class SignIn(auth.LoginView):
    template_name = "pages/sign_in.html"
    authentication_form = SignInForm


class ChangePassword(SuccessMessageMixin, auth.PasswordChangeView):
    template_name = "pages/password.html"
    success_url = "/"
    success_message = "Your password is changed."


def home(request: HttpRequest) -> HttpResponse:
    """Opens a project with something to show: the reader's own before the demo."""
    projects = projects_of(request.user).annotate(in_use=Exists(Agent.objects.filter(project=OuterRef("pk"))))
    project = projects.order_by("-in_use", "is_demo", "pk").first()
    return redirect(project) if project else render(request, "pages/no_project.html")
