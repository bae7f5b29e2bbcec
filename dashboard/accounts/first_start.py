"""Makes an installation's first admin, project and agent key."""

import secrets
from typing import NamedTuple

from django.contrib.auth.models import User
from django.db import transaction

from dashboard.accounts.models import AgentKey, Milestone, Token
from dashboard.accounts.projects import create_project


class MadeSecrets(NamedTuple):
    """Those that were not given, and so must be shown."""

    password: str | None
    agent_key: str | None


@transaction.atomic
def first_start(password: str = "", agent_key: str = "", token: str = "") -> MadeSecrets | None:
    """None on every start but the first."""
    _, first = Milestone.objects.get_or_create(name="first start")
    if not first:
        return None
    made_password = password or secrets.token_urlsafe(12)
    admin, _ = User.objects.get_or_create(username="admin", defaults={"is_superuser": True})
    admin.set_password(made_password)
    admin.save()
    project = create_project("Default", admin)
    _, made_key = AgentKey.issue(project, secret=agent_key, name="First key", created_by=admin)
    if token:
        Token.issue(project, secret=token, name="First token", user=admin, created_by=admin)
    return MadeSecrets(None if password else made_password, None if agent_key else made_key)
