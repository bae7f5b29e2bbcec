"""Reads a page's editor as a browser would submit it."""

from html.parser import HTMLParser


class EditorFields(HTMLParser):
    def __init__(self):
        super().__init__()
        self.fields, self._inside, self._select = {}, False, None

    def handle_starttag(self, tag, pairs):
        given = dict(pairs)
        if tag in ("form", "template"):
            self._inside = given.get("id") == "editor"
        elif not self._inside:
            return
        elif tag == "select":
            self._select = given["name"]
            self.fields[self._select] = ""
        elif tag == "option" and "selected" in given:
            self.fields[self._select] = given["value"]
        elif tag == "input" and ("checked" in given or given.get("type") not in ("radio", "checkbox")):
            self.fields[given["name"]] = given.get("value", "on" if "checked" in given else "")

    def handle_endtag(self, tag):
        if tag in ("form", "template"):
            self._inside = tag == "template"


def fields_in(response):
    parser = EditorFields()
    parser.feed(response.text)
    return parser.fields
