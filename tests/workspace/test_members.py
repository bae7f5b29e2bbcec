from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from threading import Barrier

import pytest
from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db import connection
from django.test import Client
from django.utils import timezone

from dashboard.accounts.access import role_of
from dashboard.accounts.models import Invitation, Membership, Role, Token
from dashboard.workspace import members

MEMBERS = "/p/acme/settings/members"
ACCOUNT = {"username": "robin", "password1": "a long new passphrase", "password2": "a long new passphrase"}


def url_of(project, user, do):
    return f"{MEMBERS}/{project.memberships.get(user=user).pk}/{do}"


@pytest.fixture
def link(signed_in):
    return signed_in.post(MEMBERS, {"name": "Robin", "role": "operator"}).context["link"]


def test_a_new_user_joins_by_a_link_that_works_once(project, link, client):
    assert "operator role" in client.get(link).text

    response = client.post(link, ACCOUNT | {"role": "admin"}, follow=True)

    assert response.redirect_chain[-1][0] == "/p/acme/"
    assert role_of(User.objects.get(username="robin"), project) == Role.OPERATOR
    assert Client().post(link, ACCOUNT | {"username": "second"}).status_code == 404
    assert [event.action for event in project.audit_events.all()[:2]] == ["member.join", "invitation.create"]


@pytest.mark.parametrize("bad", [{"username": "ADMIN"}, {"password1": "short", "password2": "short"}])
def test_a_refused_account_leaves_the_link_good(link, client, bad):
    assert client.post(link, ACCOUNT | bad).context["form"].errors
    assert client.post(link, ACCOUNT).status_code == 302


def test_someone_with_an_account_joins_with_it(project, link, outsider, client_for):
    client = client_for(outsider)
    client.get(link)
    assert role_of(outsider, project) is None
    client.post(link)
    assert role_of(outsider, project) == Role.OPERATOR


def test_a_link_does_not_raise_a_members_role(project, link, viewer, client_for):
    client_for(viewer).post(link)
    assert role_of(viewer, project) == Role.VIEWER
    assert Invitation.usable().exists()


def test_an_expired_or_revoked_link_is_dead(link, signed_in, client):
    Invitation.objects.update(expires_at=timezone.now())
    assert client.post(link, ACCOUNT).status_code == 404
    Invitation.objects.update(expires_at=timezone.now() + timedelta(days=1))
    signed_in.post(f"/p/acme/settings/invitations/{Invitation.objects.get().pk}/revoke")
    assert client.post(link, ACCOUNT).status_code == 404


def test_the_links_of_an_admin_who_is_demoted_die(project, admin, operator, link, signed_in, client):
    signed_in.post(url_of(project, operator, "role"), {"role": "admin"})
    signed_in.post(url_of(project, admin, "role"), {"role": "viewer"})
    assert client.post(link, ACCOUNT).status_code == 404
    assert project.audit_events.first().detail == {"role": "admin → viewer"}


def test_nobody_raises_their_own_role(project, operator, client_for):
    assert client_for(operator).post(url_of(project, operator, "role"), {"role": "admin"}).status_code == 403
    with pytest.raises(ValidationError, match="your own role"):  # as when they were demoted during the request
        members.set_role(project.memberships.get(user=operator), Role.ADMIN, operator)


@pytest.mark.parametrize("do", ["role", "remove"])
def test_the_last_admin_who_can_sign_in_stays(project, admin, signed_in, do):
    Membership.objects.create(project=project, user=User.objects.create_user("gone", is_active=False), role=Role.ADMIN)
    assert "the last admin" in signed_in.post(url_of(project, admin, do), {"role": "viewer"}, follow=True).text
    assert role_of(admin, project) == Role.ADMIN


@pytest.mark.django_db(transaction=True)
def test_two_admins_cannot_demote_each_other_at_once(project, admin, operator):
    project.memberships.update(role=Role.ADMIN)
    together = Barrier(2)

    def demote(user, actor):
        membership = project.memberships.get(user=user)
        together.wait()
        try:
            members.set_role(membership, Role.VIEWER, actor)
        finally:
            connection.close()

    with ThreadPoolExecutor(2) as pool:
        attempts = [pool.submit(demote, admin, operator), pool.submit(demote, operator, admin)]
    assert sorted(type(attempt.exception()).__name__ for attempt in attempts) == ["NoneType", "ValidationError"]
    assert project.memberships.filter(role=Role.ADMIN).count() == 1


def test_a_member_who_leaves_and_returns_does_not_get_their_tokens_back(project, viewer, link, client_for):
    _, secret = Token.issue(project, user=viewer)
    client = client_for(viewer)
    client.post(url_of(project, viewer, "remove"))
    assert client.get("/p/acme/").status_code == 404
    client.post(link)
    assert role_of(viewer, project) == Role.OPERATOR
    assert Token.find(secret) is None
