"""Makes projects."""

from itertools import count

from django.contrib.auth.models import User
from django.db import transaction
from django.dispatch import Signal
from django.utils.text import slugify

from dashboard.accounts.audit import audit
from dashboard.accounts.models import Membership, Project, Role

project_created = Signal()
"""Sent with `project`, inside the transaction that makes it."""


@transaction.atomic
def create_project(name: str, admin: User, *, is_demo: bool = False) -> Project:
    stem = slugify(name)[:40] or "project"
    taken = set(Project.objects.filter(slug__startswith=stem).values_list("slug", flat=True))
    slugs = (f"{stem}-{number}" if number > 1 else stem for number in count(1))
    project = Project.objects.create(name=name, slug=next(slug for slug in slugs if slug not in taken), is_demo=is_demo)
    Membership.objects.create(project=project, user=admin, role=Role.ADMIN)
    audit(project, admin, "project.create", name)
    project_created.send(Project, project=project)
    return project
