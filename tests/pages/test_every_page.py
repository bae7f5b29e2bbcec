"""What holds for all the pages."""

import pytest
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

from dashboard.accounts.projects import create_project
from dashboard.pages.urls import in_project
from tests.conftest import PASSWORD
from tests.pages.runs import healthy, looping, record

POSTED = {"trip_mark": {"mark": "wrong"}, "session_order": {"do": "stop"}, "session_delete": {}}
LISTS = ["", "trips", "trips/groups", "sessions"]


def addresses(slug, session):
    """By name, every page under a project."""
    for route in in_project:
        pk = session.trips.last().pk if route.name.startswith("trip") else session.pk
        yield route.name, f"/p/{slug}/{route.pattern}".replace("<int:pk>", str(pk)).replace("<int:number>", "1")


def status(client, name, address):
    return (client.post(address, POSTED[name]) if name in POSTED else client.get(address)).status_code


def test_only_members_see_and_only_operators_change(project, other_project, viewer, outsider, client_for):
    session = record(project, looping())
    for name, address in addresses("acme", session):
        assert status(client_for(viewer), name, address) == (403 if name in POSTED else 302 if name == "trip" else 200)
        assert status(client_for(outsider), name, address) == 404
        assert Client().get(address).url.startswith("/sign-in?next=")
    for name, address in addresses("other", session):
        if any(char.isdigit() for char in address):
            assert status(client_for(outsider), name, address) == 404
    assert "Mark wrong" not in client_for(viewer).get(session.get_absolute_url()).text


def test_the_number_of_queries_does_not_grow_with_the_data(project, signed_in):
    def counts(agents):
        for number in range(agents):
            session = record(project, looping(calls=8 * agents), agent=f"agent-{number}", mode="shadow")
        found = {}
        for address in [*(f"/p/acme/{page}?q=refund" for page in LISTS), session.get_absolute_url()]:
            with CaptureQueriesContext(connection) as queries:
                signed_in.get(address)
            found[address.rstrip("0123456789")] = len(queries)
        return found

    assert counts(7) == counts(20)


@pytest.mark.parametrize("page", LISTS)
def test_a_bad_filter_is_named_and_left_out(project, signed_in, page):
    record(project, looping())
    bad = ["range=soon", "since=0001-01-01", "until=9999-12-31", "agent=%00", "since=2026-02-02&until=2026-01-01"]
    for query in bad:
        response = signed_in.get(f"/p/acme/{page}?{query}")
        assert f"The filter “{query.split('&')[-1].split('=')[0]}” was left out" in response.text
    for query in (
        "range=9999d",
        "range=1m",
        "since=2199-01-01",
        "until=2000-01-01",
        "since=2000-01-01&until=2200-01-01",
    ):
        assert signed_in.get(f"/p/acme/{page}?{query}").status_code == 200


def test_a_label_or_a_parameter_may_have_the_name_of_a_method(project, signed_in):
    session = record(project, looping(), labels={"items": "three"})
    for address in ("/p/acme/sessions", session.get_absolute_url()):
        assert "items=three" in signed_in.get(address).text
    assert 'name="items" value="all"' in signed_in.get("/p/acme/trips?items=all").text


def test_a_made_up_cursor_or_export_filter_is_refused(project, signed_in):
    for address in ("trips?cursor=x", "sessions?cursor=x", "trips/groups?cursor=x", "trips.csv?reason=x"):
        assert signed_in.get(f"/p/acme/{address}").status_code == 400


@pytest.mark.parametrize(("zone", "offset"), [("Asia/Kathmandu", "+05:45"), ("../etc", "+00:00"), ("", "+00:00")])
def test_times_are_in_the_readers_zone(project, signed_in, zone, offset):
    record(project, looping())
    signed_in.cookies["zone"] = zone
    assert f'{offset}" title=' in signed_in.get("/p/acme/trips").text


def test_the_policy_allows_nothing_inline_or_foreign(project, signed_in):
    for response in (signed_in.get("/p/acme/"), signed_in.get("/nowhere"), Client().get("/sign-in")):
        policy = response["Content-Security-Policy"]
        assert "default-src 'none'; script-src 'self';" in policy
        assert "unsafe" not in policy


def test_signing_in_leads_back_to_the_link_but_never_to_another_site(project, client):
    credentials = {"username": "admin", "password": PASSWORD}
    assert "correct username and password" in client.post("/sign-in", credentials | {"password": "no"}).text
    assert client.post("/sign-in?next=/p/acme/trips", credentials).url == "/p/acme/trips"
    assert client.post("/sign-in?next=https://example.org/", credentials).url == "/"
    assert client.post("/sign-out").url == "/sign-in"
    assert client.get("/p/acme/").status_code == 302


def test_a_password_can_be_changed(signed_in, admin):
    new = {"old_password": PASSWORD, "new_password1": "staple and twine", "new_password2": "staple and twine"}
    assert "Your password is changed" in signed_in.post("/password", new, follow=True).text
    admin.refresh_from_db()
    assert admin.check_password("staple and twine")


def test_home_is_a_project_with_something_to_show(project, admin, signed_in, outsider, client_for):
    record(create_project("Demo", admin, is_demo=True), healthy())
    assert signed_in.get("/").url == "/p/demo/"
    record(project, healthy())
    assert signed_in.get("/").url == "/p/acme/"
    assert "You are in no project" in client_for(outsider).get("/").text


def test_errors_have_pages_that_say_what_to_do(project, admin, viewer, client_for):
    strict = Client(enforce_csrf_checks=True)
    strict.force_login(admin)
    assert "This form has expired" in strict.post("/p/acme/trips/1/mark").text
    assert "needs the operator role" in client_for(viewer).post("/p/acme/trips/1/mark").text
    assert "There is nothing here" in strict.get("/p/acme/trips/" + "9" * 30).text
    assert "RUNGUARD_PUBLIC_URL" in strict.get("/p/acme/", headers={"Host": "elsewhere.example"}).text
