from django.apps import AppConfig


class SiteConfig(AppConfig):
    name = "dashboard.site"

    def ready(self) -> None:
        import dashboard.site.celery  # noqa: F401  binds every `shared_task` to our app
