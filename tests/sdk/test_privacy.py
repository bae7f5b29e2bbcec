import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from runguard.privacy import clip, scrub

SECRET = "Zq8vN2pL5xR7tW1yB4mK9cH3dF6gJ0sA"


@pytest.mark.parametrize(
    "text",
    [
        json.dumps({"user": {"password": f'a "quoted" {SECRET}'}}),
        json.dumps({"body": json.dumps({"api_key": SECRET})}),
        json.dumps({"headers": {"Authorization": f"Bearer {SECRET}"}}),
        json.dumps({"tokens": 3, "clientSecret": SECRET}),
        json.dumps({"api_keys": [SECRET]}),
        json.dumps({"text": f"line\nsk-{SECRET}"}),
        repr({"access_token": SECRET}),
        f"AWS_SECRET_ACCESS_KEY={SECRET}",
        f"curl -H 'X-Api-Key: {SECRET}'",
        f"Authorization: Basic {SECRET}",
        f"Cookie: theme=dark; sid={SECRET}",
        f"https://example.com/?token={SECRET}&page=2",
        f"postgres://app:{SECRET}@db/orders",
        f"my key is sk-proj-{SECRET}",
        f"密钥是sk-{SECRET}",
        f"ghp_{SECRET}",
        f"xoxb-1234-{SECRET}",
        f"AIza{SECRET}",
        f"rgk_{SECRET}",
        f"eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.{SECRET}",
        f"-----BEGIN RSA PRIVATE KEY-----\n{SECRET}\n",
    ],
)
def test_a_secret_is_scrubbed_wherever_the_text_is_cut(text):
    assert "[scrubbed]" in scrub(text)
    assert scrub(scrub(text)) == scrub(text)
    padded = "some words " * 3 + text
    for chars in range(20, len(padded) + 1):
        assert SECRET[:8] not in scrub(clip(padded, chars))


@pytest.mark.parametrize(
    "text",
    [
        '{"input_tokens":900,"max_tokens":40,"key":"colour"}',
        '{"page_token":"CiAKGjBp","nextPageToken":"CiAKGjBq"}',
        "The task-based-scheduling-module reads the password policy.",
        "https://example.com:8080/a@b",
    ],
)
def test_ordinary_text_is_left_alone(text):
    assert scrub(text) == text


def test_scrubbed_json_is_still_json():
    assert json.loads(scrub(json.dumps({"password": SECRET, "n": 1}))) == {"password": "[scrubbed]", "n": 1}


@settings(derandomize=True, deadline=None)
@given(st.text(st.characters()), st.integers(20, 60))
def test_any_text_comes_out_short_and_storable(text, chars):
    assert len(clip(text, chars)) <= chars
    assert b"\0" not in scrub(text).encode()
