"""An agent's overrides, and the project's defaults."""

from typing import Any

from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from dashboard.api.shapes import CONFIG, CONFIG_PATCH, typed_field
from dashboard.api.views.agents import NoteSerializer, ScopeAPI
from dashboard.control import config
from dashboard.control.models import Instance
from dashboard.tuning.changes import Change
from dashboard.tuning.status import instances_of
from dashboard.tuning.versions import revisions, roll_back, version_or_404
from runguard.config import SETTINGS


@extend_schema_field(CONFIG)
class ConfigField(serializers.JSONField):
    pass


class SourcedSerializer(serializers.Serializer):
    value = serializers.JSONField()
    source = serializers.ChoiceField(["default", "project", "preset", "code", "session", "dashboard"])  # type: ignore[assignment]


class LayerSerializer(serializers.Serializer):
    version = serializers.IntegerField(help_text="Of this layer. Pass it as `based_on`.")
    overrides = ConfigField(help_text="What this layer sets.")
    in_force = serializers.DictField(
        child=SourcedSerializer(), help_text="Every field, as a new session would have it."
    )


class EditSerializer(NoteSerializer):
    based_on = serializers.IntegerField(
        min_value=0, max_value=2**62, default=None, help_text="Answer 409 if anyone has saved since this version."
    )


class RollbackSerializer(serializers.Serializer):
    version = serializers.IntegerField(min_value=0, max_value=2**62, help_text="0 is the state before the first edit.")
    based_on = EditSerializer._declared_fields["based_on"]


class VersionSerializer(serializers.Serializer):
    number = serializers.IntegerField(source="version.number")
    kind = serializers.CharField(source="version.kind", help_text="`edit`, `pause` or `resume`.")
    author = serializers.CharField(source="version.author")
    note = serializers.CharField(source="version.note")
    created_at = serializers.DateTimeField(source="version.created_at")
    overrides = ConfigField(source="version.values")
    changes = typed_field(list[Change])


class InstanceSerializer(serializers.ModelSerializer):
    agent = serializers.CharField(source="agent.name")

    class Meta:
        model = Instance
        fields = ["agent", "host", "pid", "sdk", "code", "applied", "ignored", "polling", "first_seen_at"]


def patch_in(request: Request) -> dict[str, Any]:
    """The body as `{field: value or None}`. Raises `ConfigError`, also for null under an unknown name."""
    changes = dict(request.data)
    given = {name: value for name, value in changes.items() if value is not None or name not in SETTINGS}
    return changes | config.for_storing(given)


class Config(ScopeAPI):
    serializer_class = LayerSerializer

    def retrieve(self, request: Request, **_: str) -> Response:
        """What this layer sets, and every value in force with its source."""
        scope = self.scope()
        resolved = {name: (setting.default, "default") for name, setting in SETTINGS.items()} | scope.layers.resolve()
        in_force = {name: {"value": value, "source": source} for name, (value, source) in resolved.items()}
        return Response({"version": scope.saved.number, "overrides": scope.saved.values, "in_force": in_force})

    @extend_schema(request={"application/json": CONFIG_PATCH}, parameters=[EditSerializer])
    def partial_update(self, request: Request, **_: str) -> Response:
        """Set the fields that are named, and push them. Null removes an override. A table is replaced whole."""
        config.patch(self.project, self.scope().agent, patch_in(request), **self._details())
        return self.retrieve(request)

    @extend_schema(request={"application/json": CONFIG}, parameters=[EditSerializer])
    def update(self, request: Request, **_: str) -> Response:
        """Replace the whole layer, and push it. Here null is a value: it lifts a limit that another layer sets."""
        agent = self.scope().agent
        if request.stream is None:
            raise serializers.ValidationError({"detail": "Send a JSON object. `{}` removes every override."})
        config.save(self.project, agent, request.data, **self._details())
        return self.retrieve(request)

    @extend_schema(request=RollbackSerializer)
    def rollback(self, request: Request, **_: str) -> Response:
        """Save an earlier version's values as a new version, and push it."""
        scope, given = self.scope(), self.checked(RollbackSerializer, request.data)
        roll_back(scope, version_or_404(scope, given["version"]), self.user, given["based_on"])
        return self.retrieve(request)

    @extend_schema(responses=VersionSerializer(many=True))
    def versions(self, request: Request, **_: str) -> Response:
        """Each save, pause and resume, with what it changed."""
        scope = self.scope()
        versions: Any = self.paginate_queryset(scope.versions())
        return self.get_paginated_response(VersionSerializer(revisions(scope, versions), many=True).data)

    @extend_schema(responses=InstanceSerializer(many=True))
    def instances(self, request: Request, **_: str) -> Response:
        """The connected processes, with the version that each has applied."""
        found = self.paginate_queryset(instances_of(self.scope()).select_related("agent"))
        return self.get_paginated_response(InstanceSerializer(found, many=True).data)

    def _details(self) -> dict[str, Any]:
        return {"author": self.user, **self.checked(EditSerializer, self.request.query_params)}
