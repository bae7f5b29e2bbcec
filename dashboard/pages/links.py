"""Addresses of the rows behind a figure."""

from urllib.parse import urlencode

from django.urls import reverse

from dashboard.accounts.models import Project


class Links:
    """Builds many addresses that share some filters. A filter that is empty is left out."""

    def __init__(self, project: Project, **shared: object) -> None:
        self._paths = {page: reverse(f"pages:{page}", args=[project.slug]) for page in ("trips", "sessions")}
        self._shared = shared

    def trips(self, **filters: object) -> str:
        return self._address("trips", filters)

    def sessions(self, **filters: object) -> str:
        return self._address("sessions", filters)

    def _address(self, page: str, filters: dict[str, object]) -> str:
        query = urlencode({name: value for name, value in (self._shared | filters).items() if value}, safe=":")
        return f"{self._paths[page]}?{query}" if query else self._paths[page]
