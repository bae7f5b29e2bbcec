"""The lock under which a project's rules and incidents change."""

from collections.abc import Iterator
from contextlib import contextmanager

from alerts.models import Watch
from dashboard.database import writing


@contextmanager
def locked(project_id: int) -> Iterator[Watch]:
    with writing():
        yield Watch.objects.select_for_update().get_or_create(project_id=project_id)[0]
