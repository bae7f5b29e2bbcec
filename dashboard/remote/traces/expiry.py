"""Spans are kept only for as long as more of their session may come."""

import time
from contextlib import suppress
from typing import Any

from django.db.models import QuerySet

from dashboard.database import insert_each, update_each, writing
from dashboard.history.models import Session
from dashboard.remote.models import JudgedTrace, TracedSession
from dashboard.remote.traces.filing import spans_in
from dashboard.remote.traces.lease import LeaseLost, leased
from runguard.otlp.span import Span

SPANS_KEPT_S = 1800
SPANS_KEPT_WITHOUT_CAPTURE_S = 60
IDS_KEPT_S = 7 * 86_400
AT_ONCE_S = 0.25


def retire(row: JudgedTrace, spans: list[Span], now: float) -> None:
    """Keep only the spans' ids, so that sending them again still changes nothing."""
    row.retired = bytes(row.retired) + bytes.fromhex("".join(span.id for span in spans))
    row.spans, row.expires = b"", now + IDS_KEPT_S


def forget_sessions(sessions: QuerySet[Session], **_: Any) -> None:
    """Otherwise one more span would bring a deleted session back, with all its text."""
    doomed = set(sessions.values_list("project", "agent__name", "external_id"))
    kept = JudgedTrace.objects.filter(project__in={key[0] for key in doomed}, session_id__in={key[2] for key in doomed})
    rows = [row for row in kept.exclude(spans=b"") if (row.project_id, row.agent, row.session_id) in doomed]
    for row in rows:
        retire(row, spans_in(row.spans), time.time())
    update_each(rows, ("retired", "spans", "expires"))


def forget_expired(now: float) -> None:
    with writing():  # those whose spans went early; the others must go with theirs
        TracedSession.objects.filter(expires__lt=now, marks=b"").delete()
    expired = JudgedTrace.objects.filter(expires__lt=now)
    for project in set(expired.values_list("project", flat=True).distinct()):
        own = expired.filter(project=project)
        with suppress(LeaseLost), leased(project) as renew:
            # A session's rows expire at one instant and must go together, or it would be judged anew from a part.
            while (instant := own.order_by("expires").values_list("expires", flat=True).first()) is not None:
                rows = list(own.filter(expires__lte=instant + AT_ONCE_S))
                last, keeping_ids = max(row.expires for row in rows), [row for row in rows if row.spans]
                for row in keeping_ids:
                    retire(row, spans_in(row.spans), now)
                with writing():
                    renew()
                    TracedSession.objects.filter(session__project=project, expires__lte=last).delete()
                    # Shrunk in place, each row would keep a page of SQLite's to itself.
                    JudgedTrace.objects.filter(pk__in=[row.pk for row in rows]).delete()
                    insert_each(keeping_ids)
