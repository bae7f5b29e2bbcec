from django.apps import AppConfig


class RemoteConfig(AppConfig):
    name = "dashboard.remote"

    def ready(self) -> None:
        from dashboard.history.deletion import sessions_deleting
        from dashboard.remote.traces.expiry import forget_sessions

        sessions_deleting.connect(forget_sessions)
