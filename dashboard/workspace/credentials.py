"""Agent keys, tokens and invitations: each is shown once, and can be revoked."""

from typing import Any, TypeVar

from django.conf import settings
from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.http import HttpRequest
from django.urls import reverse

from dashboard.accounts.audit import audit
from dashboard.accounts.models import AgentKey, Credential, Invitation, Project, Role, Token
from dashboard.database import writing

Kind = TypeVar("Kind", bound=Credential)

NOUNS: dict[type[Credential], str] = {AgentKey: "key", Token: "token", Invitation: "invitation"}


def visible(kind: type[Kind], project: Project, user: User, role: Role) -> QuerySet[Kind]:
    """The usable ones that this member may see and revoke: an admin all, and anyone else their own."""
    found = kind.usable().filter(project=project).select_related("created_by").order_by("-pk")
    return found if role == Role.ADMIN else found.filter(user=user) if kind is Token else found.none()


def issue(kind: type[Kind], project: Project, actor: User, name: str = "", **details: Any) -> tuple[Kind, str]:
    """A token is always the actor's own."""
    owner: dict[str, Any] = {"user": actor} if kind is Token else {}
    with writing():
        credential, secret = kind.issue(project, name=name, created_by=actor, **owner, **details)
        audit(project, actor, f"{NOUNS[kind]}.create", credential, **details)
    return credential, secret


def revoke(credential: Credential, actor: User) -> None:
    with writing():
        credential.revoke()
        audit(credential.project, actor, f"{NOUNS[type(credential)]}.revoke", credential)


def public_url(request: HttpRequest, path: str) -> str:
    return settings.GIVEN_PUBLIC_URL + path if settings.GIVEN_PUBLIC_URL else request.build_absolute_uri(path)


def invitation_link(request: HttpRequest, secret: str) -> str:
    return public_url(request, reverse("workspace:join", args=[secret]))
