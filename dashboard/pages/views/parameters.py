from django.http import HttpRequest


def whole_number(request: HttpRequest, name: str) -> int | None:
    """A query parameter that only says where to look, so a bad one is as good as none."""
    given = request.GET.get(name, "")
    return int(given) if given.isdecimal() and len(given) < 16 else None
