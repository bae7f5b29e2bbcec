from django.urls import include, path

from dashboard.accounts.models import AgentKey, Invitation, Token
from dashboard.workspace.views import audit, credentials, members, prices, project

app_name = "workspace"

in_settings = [
    path("delete", project.delete_project, name="delete_project"),
    path("members", members.member_list, name="members"),
    path("members/<int:pk>/role", members.set_role, name="set_role"),
    path("members/<int:pk>/remove", members.remove, name="remove_member"),
    path(
        "invitations/<int:pk>/revoke",
        credentials.revoke_as_admin,
        {"kind": Invitation, "page": "members"},
        name="revoke_invitation",
    ),
    path("keys", credentials.keys, name="keys"),
    path("keys/<int:pk>/revoke", credentials.revoke_as_admin, {"kind": AgentKey, "page": "keys"}, name="revoke_key"),
    path("tokens", credentials.tokens, name="tokens"),
    path("tokens/<int:pk>/revoke", credentials.revoke_own, {"kind": Token, "page": "tokens"}, name="revoke_token"),
    path("prices", prices.prices, name="prices"),
    path("audit", audit.audit_log, name="audit"),
]

urlpatterns = [
    path("projects/new", project.new_project, name="new_project"),
    path("join/<slug:secret>", members.join, name="join"),
    path("p/<slug:project>/agents/<int:pk>/delete", project.delete_agent, name="delete_agent"),
    path("p/<slug:project>/settings", project.general, name="project"),
    path("p/<slug:project>/settings/", include(in_settings)),
]
