"""Reads the audit log."""

from django.db.models import Q, QuerySet

from dashboard.accounts.models import AuditEvent, Project
from runguard.values import name_of


def events(project: Project, words: str = "") -> QuerySet[AuditEvent]:
    """Those with each of the words in their actor, action or target."""
    found = project.audit_events.all()
    for word in name_of(words).split():
        found = found.filter(Q(actor__icontains=word) | Q(action__icontains=word) | Q(target__icontains=word))
    return found
