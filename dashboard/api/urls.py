from django.urls import URLPattern, path, re_path

from dashboard.accounts.models import Role
from dashboard.api.base import routes
from dashboard.api.views import reference
from dashboard.api.views.agents import Agents
from dashboard.api.views.backtests import Backtests
from dashboard.api.views.config import Config
from dashboard.api.views.credentials import Invitations, Keys, Tokens
from dashboard.api.views.overview import Overviews
from dashboard.api.views.project import Audit, Members, Projects
from dashboard.api.views.sessions import Sessions
from dashboard.api.views.trips import Trips

app_name = "api"

AGENT = r"^agents/(?P<name>[\s\S]+)"
"""A name may hold any character, so what follows it is matched first, from the end."""


def layer(prefix: str) -> list[URLPattern]:
    return [
        re_path(f"{prefix}/config$", Config.as_view({"get": "retrieve", "patch": "partial_update", "put": "update"})),
        re_path(f"{prefix}/backtest$", Backtests.as_view({"post": "start"})),
        re_path(f"{prefix}/versions$", Config.as_view({"get": "versions"})),
        re_path(f"{prefix}/rollback$", Config.as_view({"post": "rollback"})),
        re_path(f"{prefix}/instances$", Config.as_view({"get": "instances"})),
    ]


urlpatterns = [
    path("schema", reference.schema, name="schema"),
    path("docs", reference.docs, name="docs"),
    path("overview", Overviews.as_view({"get": "retrieve"})),
    path("agents", Agents.as_view({"get": "list"})),
    *layer(AGENT),
    re_path(f"{AGENT}/suggestions$", Backtests.as_view({"get": "suggestions"})),
    re_path(f"{AGENT}/pause$", Agents.as_view({"post": "pause"})),
    re_path(f"{AGENT}/resume$", Agents.as_view({"post": "resume"})),
    re_path(f"{AGENT}$", Agents.as_view({"get": "retrieve", "delete": "destroy"}, write_role=Role.ADMIN)),
    *layer("^defaults"),
    path("backtests/<int:id>", Backtests.as_view({"get": "retrieve"}), name="backtest"),
    path("project", Projects.as_view({"get": "retrieve", "patch": "partial_update", "delete": "destroy"})),
    path("projects", Projects.as_view({"post": "create"})),
    *routes({"trips": Trips, "sessions": Sessions, "members": Members, "audit": Audit}),
    *routes({"keys": Keys, "tokens": Tokens, "invitations": Invitations}),
    re_path("", reference.unknown),
]
