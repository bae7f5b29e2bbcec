from typing import Any

from django.apps import AppConfig
from django.db.models.signals import post_delete, post_save


class ControlConfig(AppConfig):
    name = "dashboard.control"

    def ready(self) -> None:
        for signal in (post_save, post_delete):
            for model in ("accounts.AgentKey", "accounts.Membership"):
                signal.connect(_access_changed, sender=model)


def _access_changed(instance: Any, created: bool = False, **_: Any) -> None:
    """Open sockets check again whether they may stay."""
    from dashboard.control.hub import hub

    if not created:
        hub.publish(instance.project_id, {"kind": "access"})
