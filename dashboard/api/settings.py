from typing import Any

from runguard.version import VERSION

REST_FRAMEWORK: dict[str, Any] = {
    "DEFAULT_AUTHENTICATION_CLASSES": ["dashboard.api.access.BearerToken"],
    "DEFAULT_PERMISSION_CLASSES": ["dashboard.api.access.HasRole"],
    "DEFAULT_PARSER_CLASSES": ["dashboard.api.bodies.JSONBody"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_CONTENT_NEGOTIATION_CLASS": "dashboard.api.bodies.OneFormat",
    "DEFAULT_METADATA_CLASS": None,
    "DEFAULT_PAGINATION_CLASS": "dashboard.api.pagination.Keyset",
    "DEFAULT_SCHEMA_CLASS": "dashboard.api.shapes.Schema",
    "EXCEPTION_HANDLER": "dashboard.api.errors.answer",
    "UNICODE_JSON": False,
}

SPECTACULAR_SETTINGS: dict[str, Any] = {
    "TITLE": "RunGuard API",
    "DESCRIPTION": "Send `Authorization: Bearer TOKEN`. A token acts as one user in one project, with their role.",
    "VERSION": VERSION,
    "SCHEMA_PATH_PREFIX": "/api/",
    "SERVE_INCLUDE_SCHEMA": False,
    "COMPONENT_SPLIT_REQUEST": True,
    "OAS_VERSION": "3.1.0",
    "POSTPROCESSING_HOOKS": ["dashboard.api.shapes.add_components"],
}
