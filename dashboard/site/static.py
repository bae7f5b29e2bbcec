"""Serves static files from where they are installed, so that starting needs no collecting step."""

import gzip
import hashlib
import mimetypes
from functools import lru_cache
from pathlib import Path
from typing import Any

from django.contrib.auth.decorators import login_not_required
from django.contrib.staticfiles import finders
from django.contrib.staticfiles.storage import StaticFilesStorage
from django.core.exceptions import SuspiciousFileOperation
from django.http import HttpRequest, HttpResponse, HttpResponseNotFound
from django.utils.cache import get_conditional_response
from django.views.decorators.http import require_safe


class VersionedStorage(StaticFilesStorage):
    """A file's URL changes with its content, so browsers may keep it for good."""

    def url(self, name: str | None, **options: Any) -> str:
        path = _find(name or "")
        return super().url(name) + (f"?v={_version(path, path.stat().st_mtime_ns)}" if path else "")


@login_not_required
@require_safe
def static_file(request: HttpRequest, name: str) -> HttpResponse:
    path = _find(name)
    if path is None:
        return HttpResponseNotFound("No such file.", content_type="text/plain")
    modified = path.stat().st_mtime_ns
    version = _version(path, modified)
    headers = {
        "ETag": f'W/"{version}"',
        "Cache-Control": "public, max-age=31536000, immutable" if request.GET.get("v") == version else "no-cache",
        "Vary": "Accept-Encoding",
    }
    kind = mimetypes.guess_type(name)[0] or "application/octet-stream"
    response = HttpResponse(
        content_type=f"{kind}; charset=utf-8" if kind.startswith("text/") else kind, headers=headers
    )
    if "gzip" in request.headers.get("Accept-Encoding", ""):
        response.content, response["Content-Encoding"] = _gzipped(path, modified), "gzip"
    else:
        response.content = path.read_bytes()
    return get_conditional_response(request, etag=headers["ETag"], response=response) or response


def _find(name: str) -> Path | None:
    try:
        found = finders.find(name)
    except (SuspiciousFileOperation, ValueError):
        return None
    return Path(found) if found and Path(found).is_file() else None


@lru_cache(maxsize=512)
def _version(path: Path, modified: int) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()[:12]


@lru_cache(maxsize=128)
def _gzipped(path: Path, modified: int) -> bytes:
    return gzip.compress(path.read_bytes(), compresslevel=6)
