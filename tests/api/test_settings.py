from django.test import Client

from dashboard.accounts.models import AgentKey, Invitation, Project


def as_token(secret):
    return Client(headers={"Authorization": f"Bearer {secret}"})


def test_a_key_is_shown_once_and_revoked(api, send):
    made = send("POST", "/api/keys", {"name": "Production"})
    secret = made.json()["secret"]
    assert made.status_code == 201
    assert AgentKey.find(secret).name == "Production"
    assert secret not in api.get("/api/keys").text + api.get("/api/audit").text

    assert api.delete(f"/api/keys/{made.json()['id']}").status_code == 204
    assert AgentKey.find(secret) is None
    assert [row["action"] for row in api.get("/api/audit?q=key").json()["results"]] == ["key.revoke", "key.create"]


def test_a_token_works_until_it_is_revoked(api, send):
    made = send("POST", "/api/tokens").json()
    assert as_token(made["secret"]).get("/api/agents").status_code == 200
    api.delete(f"/api/tokens/{made['id']}")
    assert as_token(made["secret"]).get("/api/agents").status_code == 401


def test_a_field_that_would_be_ignored_is_refused(api, send):
    before = api.get("/api/tokens").json()["results"]
    assert send("POST", "/api/tokens", {"role": "viewer"}).json() == {"role": ["No such field. This takes: name."]}
    assert len(api.get("/api/tokens").json()["results"]) == len(before)
    assert "retention_days" in send("PATCH", "/api/project", {"retention": 7}).json()["retention"][0]


def test_an_invitation_gives_its_link(send):
    assert list(send("POST", "/api/invitations", {"role": "owner"}).json()) == ["role"]
    url = send("POST", "/api/invitations", {"role": "operator"}).json()["url"]
    assert Invitation.find(url.rsplit("/", 1)[1]).role == "operator"


def test_roles_change_but_the_last_admin_stays(api, send, viewer):
    members = {row["user"]: f"/api/members/{row['id']}" for row in api.get("/api/members").json()["results"]}
    assert "last admin" in send("PATCH", members["admin"], {"role": "viewer"}).json()["role"][0]
    assert api.delete(members["admin"]).status_code == 400
    assert send("PATCH", members["viewer"], {"role": "admin"}).json()["role"] == "admin"
    assert api.delete(members["admin"]).status_code == 204
    assert api.get("/api/members").status_code == 401


def test_a_project_is_made_changed_and_deleted(send):
    made = send("POST", "/api/projects", {"name": "Staging"}).json()
    staging = as_token(made["token"])

    def patch(body):
        return staging.patch("/api/project", body, content_type="application/json").json()

    assert list(patch({"retention_days": 0})) == ["retention_days"]
    assert {"retention_days": 7, "slug": "staging"}.items() <= patch({"retention_days": 7, "slug": "x"}).items()
    assert staging.delete("/api/project").status_code == 400
    assert staging.delete("/api/project?confirm=staging").status_code == 204
    assert [project.slug for project in Project.objects.all()] == ["acme"]
