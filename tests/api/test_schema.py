"""The schema is valid and true, and no input gives a 5xx."""

import json

import pytest
from django.core.management import call_command
from django.db import transaction
from jsonschema import Draft202012Validator

from runguard.config import SETTINGS
from tests.support.routes import address_of, owned_rows

ODD_VALUES = ["", "\0", "\ud800", "x" * 3000, -1, 10**30, 1e308, True, None, [], [[]], {"a": None}]
ODD_QUERIES = ["%00", "%ff", "-1", "9" * 30, "²", "9999-12-31T23:59:59-23:00", "x" * 3000]
ODD_BODIES = [b"", b"[]", b"null", b"{", b"\xff", b'{"a": NaN}', b'{"a":' + b"[" * 100_000, b" " * 1_000_001]


@pytest.fixture
def schema(client):
    return client.get("/api/schema").json()


@pytest.fixture
def operations(schema, project):
    """Each with the address of a row that exists."""
    rows = owned_rows(project)
    return [
        (method.upper(), address_of(path, rows), operation)
        for path, methods in schema["paths"].items()
        for method, operation in methods.items()
    ]


def resolved(schema, part):
    return schema["components"]["schemas"][part["$ref"].rsplit("/", 1)[1]] if "$ref" in part else part


def test_the_schema_is_valid_and_made_without_guessing(tmp_path):
    call_command("spectacular", "--validate", "--fail-on-warn", f"--file={tmp_path / 'schema.yaml'}")


def test_the_config_in_the_schema_is_the_one_in_the_engine(schema):
    fields = schema["components"]["schemas"]["Config"]["properties"]
    assert fields.keys() == SETTINGS.keys()
    assert (fields["spiral_similarity"]["minimum"], fields["spiral_similarity"]["maximum"]) == (0, 1)
    assert "exempt" in fields["tools"]["additionalProperties"]["properties"]


def test_every_answer_has_the_shape_that_the_schema_gives(api, schema, operations):
    checked = 0
    for method, url, operation in operations:
        if method == "GET":
            response = api.get(url)
            content = operation["responses"][str(response.status_code)]["content"]
            if "application/json" in content:
                shape = content["application/json"]["schema"] | {"components": schema["components"]}
                assert not [error.message for error in Draft202012Validator(shape).iter_errors(response.json())], url
                checked += 1
    assert checked > 25


def test_each_operation_takes_the_query_parameters_in_the_schema_and_no_other(send, operations):
    for method, url, operation in operations:
        names = {parameter["name"] for parameter in operation.get("parameters", ()) if parameter["in"] == "query"}
        response = send(method, f"{url}?basedon=1&{'&'.join(names)}")
        assert (response.status_code, list(response.json())) == (400, ["basedon"]), (method, url)
        taken = response.json()["basedon"][0].removeprefix("No such parameter. This takes: ").removesuffix(".")
        assert set(taken.split(", ")) == (names or {"none"}), (method, url)


def test_a_query_changes_no_other_refusal(send, client):
    assert client.get("/api/trips?agnet=support").status_code == 401
    assert [send(method, "/api/trips?agent=support").status_code for method in ("PUT", "OPTIONS")] == [405, 405]
    assert [send("HEAD", f"/api/trips?{name}=support").status_code for name in ("agent", "agnet")] == [200, 400]


def test_no_input_gives_a_server_error(send, schema, operations):
    def check(method, url, body=b""):
        with transaction.atomic():
            assert send(method, url, body).status_code < 500, (method, url, body[:200])
            transaction.set_rollback(True)

    for method, url, operation in operations:
        for name in (parameter["name"] for parameter in operation.get("parameters", ()) if parameter["in"] == "query"):
            for value in ODD_QUERIES:
                check(method, f"{url}?{name}={value}")
        if content := operation.get("requestBody", {}).get("content"):
            fields = resolved(schema, content["application/json"]["schema"]).get("properties", {})
            for body in ODD_BODIES + [json.dumps(dict.fromkeys(fields, value)).encode() for value in ODD_VALUES]:
                check(method, url, body)


@pytest.mark.parametrize(
    ("url", "status", "words"),
    [
        ("/api/agents/nobody/config", 404, "no agent of that name"),
        ("/api/trips/", 404, "no trailing slash"),
        ("/api/trips?reason=spiral", 400, '"reason"'),
        ("/api/sessions?cursor=7", 400, '"cursor"'),
        ("/api/agents?limit=0", 400, '"limit"'),
        ("/api/agents/a%00b", 400, "NUL"),
        (f"/api/backtests/{'9' * 30}", 404, "detail"),
    ],
)
def test_errors_are_json_and_name_their_cause(api, url, status, words):
    response = api.get(url)
    assert (response.status_code, response["Content-Type"]) == (status, "application/json")
    assert words in response.text


def test_a_body_saved_with_a_byte_order_mark_is_read(send):
    assert send("PATCH", "/api/project", '\ufeff{"name": "Renamed"}'.encode()).json()["name"] == "Renamed"
