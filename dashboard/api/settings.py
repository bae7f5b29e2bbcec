from typing import Any

from runguard.version import VERSION

REST_FRAMEWORK: dict[str, Any] = {
    "DEFAULT_AUTHENTICATION_CLASSES": ["dashboard.api.access.BearerToken"],
    "DEFAULT_PERMISSION_CLASSES": ["dashboard.api.access.HasRole"],
    "DEFAULT_PARSER_CLASSES": ["dashboard.api.bodies.JSONBody"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_PAGINATION_CLASS": "dashboard.api.pagination.Keyset",
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "EXCEPTION_HANDLER": "dashboard.api.errors.answer",
    "UNICODE_JSON": False,
    "URL_FORMAT_OVERRIDE": None,
}

SPECTACULAR_SETTINGS: dict[str, Any] = {
    "TITLE": "RunGuard API",
    "DESCRIPTION": "Send `Authorization: Bearer TOKEN`. A token acts as one user in one project, with their role.",
    "VERSION": VERSION,
    "SCHEMA_PATH_PREFIX": "/api/",
    "SERVE_INCLUDE_SCHEMA": False,
    "COMPONENT_SPLIT_REQUEST": True,
    "POSTPROCESSING_HOOKS": [],  # choices stay where they are used, instead of becoming components with made-up names
}
