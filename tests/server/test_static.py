import gzip

import pytest
from django.templatetags.static import static


def test_a_file_is_compressed_and_kept_for_good_under_its_versioned_url(client):
    response = client.get(static("plotly/plotly.min.js"), headers={"Accept-Encoding": "gzip"})
    assert "immutable" in response["Cache-Control"] and "javascript" in response["Content-Type"]
    assert b"plotly.js" in gzip.decompress(response.content)[:200]


def test_a_plain_url_is_checked_each_time(client):
    url = "/static/django_htmx/django-htmx.js"
    response = client.get(url)
    assert response["Cache-Control"] == "no-cache"
    assert client.get(url, headers={"If-None-Match": response["ETag"]}).status_code == 304


@pytest.mark.parametrize("name", ["../manage.py", "plotly/../__init__.py", "plotly/", "%00", "x" * 5000])
def test_nothing_else_is_served(client, name):
    assert client.get(f"/static/{name}").status_code == 404
