"""Tells open pages that a project's alerts have changed."""

from dashboard.control.hub import hub


def refresh_pages(project_id: int | None) -> None:
    if project_id is not None:
        hub.publish(project_id, {"kind": "alerts"})
