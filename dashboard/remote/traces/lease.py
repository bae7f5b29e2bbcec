"""One worker at a time changes a project's judged traces."""

import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from dashboard.database import writing
from dashboard.remote.models import Lease

LEASE_S = 10.0


class LeaseLost(Exception):
    """Another worker has the project, and does the work."""


@contextmanager
def leased(project: int) -> Iterator[Callable[[], None]]:
    """Gives the function to call in each transaction: it renews the lease, or raises if another has taken it over."""
    holder, lease = uuid.uuid4().hex, Lease.objects.filter(project=project)

    def renew() -> None:
        if not lease.filter(holder=holder).update(until=time.time() + LEASE_S):
            raise LeaseLost

    with writing(sync=False):
        Lease.objects.bulk_create([Lease(project_id=project)], ignore_conflicts=True)
        lease.filter(until__lt=time.time()).update(holder=holder)
        renew()
    try:
        yield renew
    finally:
        with writing(sync=False):
            lease.filter(holder=holder).update(until=0)
