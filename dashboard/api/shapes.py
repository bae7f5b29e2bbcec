"""What the OpenAPI schema says of the things that no serializer describes: config, filters and the engine's types."""

from collections.abc import Mapping
from typing import Any

import msgspec
from django import forms
from drf_spectacular.openapi import AutoSchema
from drf_spectacular.plumbing import force_instance
from drf_spectacular.utils import OpenApiParameter, extend_schema_field
from rest_framework import serializers

from dashboard.tuning.editor.texts import kind_of
from runguard.config import SETTINGS, Setting
from runguard.reasons import Reason

COMPONENT = "#/components/schemas/{name}"
CONFIG, CONFIG_PATCH = ({"$ref": COMPONENT.format(name=name)} for name in ("Config", "ConfigPatch"))
PROBLEM = {
    "description": '400 gives `{field: [problem]}`. Any other failure gives `{"detail": text}`.',
    "content": {"application/json": {"schema": {"type": "object"}}},
}

_types: list[Any] = []


def shape_of(kind: Any) -> dict[str, Any]:
    """Of a dataclass or a msgspec struct."""
    _types.append(kind)
    return msgspec.json.schema_components([kind], ref_template=COMPONENT)[0][0]


def typed_field(kind: Any, **options: Any) -> serializers.Field:
    """Shows a dataclass or a msgspec struct as it is."""

    @extend_schema_field(shape_of(kind))
    class Typed(serializers.ReadOnlyField):
        def to_representation(self, value: Any) -> Any:
            return msgspec.json.decode(msgspec.json.encode(value))  # a score that was sent as NaN becomes null

    return Typed(**options)


def filters_of(form: type[forms.Form]) -> list[OpenApiParameter]:
    return [
        OpenApiParameter(
            name,
            bool if isinstance(field, forms.BooleanField) else str,
            description=str(field.help_text),
            enum=[value for value, _ in getattr(field, "choices", ())] or None,
        )
        for name, field in form.base_fields.items()
    ]


class Schema(AutoSchema):
    def get_summary(self) -> str | None:
        return self.get_description().split("\n")[0].split(". ")[0].removesuffix(".") or None

    def get_operation(self, *arguments: Any, **options: Any) -> Any:
        operation = super().get_operation(*arguments, **options)
        if operation:
            operation["responses"]["4XX"] = PROBLEM
        return operation

    def query_names(self) -> list[str]:
        names = [parameter["name"] for parameter in self._get_pagination_parameters()]
        for declared in self.get_override_parameters():
            names += [declared.name] if isinstance(declared, OpenApiParameter) else force_instance(declared).fields
        return names


def declared_parameters(view: Any) -> list[str]:
    """Those that the schema gives the request's operation, without making the whole schema."""
    handler = getattr(view, view.action)
    schema: Schema = getattr(handler, "kwargs", {}).get("schema", type(view.schema))()
    schema.view, schema.method = view, view.request.method
    return schema.query_names()


def add_components(result: dict[str, Any], **_: Any) -> dict[str, Any]:
    config = _object(SETTINGS)
    removable = {name: {"anyOf": [field, {"type": "null"}]} for name, field in config["properties"].items()}
    result["components"]["schemas"] |= msgspec.json.schema_components(_types, ref_template=COMPONENT)[1] | {
        "Config": config,
        "ConfigPatch": config | {"properties": removable, "examples": [{"budget_usd": 2.0, "mode": None}]},
    }
    return result


def _object(settings: Mapping[str, Setting]) -> dict[str, Any]:
    properties = {name: _field(setting) for name, setting in settings.items()}
    return {"type": "object", "properties": properties, "additionalProperties": False}


def _field(setting: Setting) -> dict[str, Any]:
    if setting.columns:
        schema = {"type": "object", "additionalProperties": _object(setting.columns)}
    elif kind_of(setting) is dict:
        names = {"enum": [reason.value for reason in Reason]}
        schema = {"type": "object", "propertyNames": names, "additionalProperties": {"enum": list(setting.choices)}}
    else:
        schema = msgspec.json.schema(setting.type)
    bounds = {name: bound for name, bound in (("minimum", setting.low), ("maximum", setting.high)) if bound is not None}
    described = f"{setting.help}{f' In {setting.unit}.' if setting.unit else ''} By default `{_json(setting.default)}`."
    return schema | bounds | {"title": setting.title, "description": described}


def _json(value: Any) -> str:
    return msgspec.json.encode(value).decode()
