"""The record of who changed what."""

from typing import Any

from dashboard.accounts.models import AuditEvent, Project


def audit(project: Project, actor: object, action: str, target: object = "", **detail: Any) -> AuditEvent:
    """`actor` is a user, or words such as "rule Runaway spend". Never pass a secret."""
    return AuditEvent.objects.create(
        project=project, actor=str(actor)[:200], action=action, target=str(target)[:500], detail=detail
    )
