import json

SEARCH = {"type": "tool", "name": "search", "args": {"query": "Acme revenue"}, "result": "Nothing on Acme é."}


def stuck(id="stuck", calls=10):
    return {
        "id": id,
        "label": "ignored",
        "steps": [{"type": "user", "text": "Hi"}, *[{"type": "model"}, SEARCH] * calls],
    }


def lines(*records):
    return "".join((r if isinstance(r, str) else json.dumps(r, ensure_ascii=False)) + "\n" for r in records)
