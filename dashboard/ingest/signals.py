"""How the rest of the server hears of trips."""

import logging

from django.db import transaction
from django.dispatch import Signal

from dashboard.accounts.models import Project
from dashboard.history.models import Trip

logger = logging.getLogger(__name__)

trips_stored = Signal()
"""Sent with `project` and the new `trips`, inside the transaction that stores them. Keep receivers short."""


def announce(project: Project, trips: list[Trip]) -> None:
    try:
        with transaction.atomic():
            trips_stored.send(Trip, project=project, trips=trips)
    except Exception:
        logger.exception("A receiver of new trips failed. The trips are stored all the same.")
