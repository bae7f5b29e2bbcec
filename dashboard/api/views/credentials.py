"""Agent keys, tokens and invitations."""

from typing import Any

from django.db.models import QuerySet
from rest_framework import mixins, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from dashboard.accounts.models import AgentKey, Invitation, Role, Token
from dashboard.api.base import ProjectAPI
from dashboard.workspace import credentials


class KeySerializer(serializers.ModelSerializer):
    created_by = serializers.CharField(source="created_by.username", read_only=True, allow_null=True)
    secret = serializers.CharField(read_only=True, allow_null=True, help_text="Only in the answer that makes it.")

    class Meta:
        model: Any = AgentKey
        fields = ["id", "name", "hint", "secret", "created_by", "created_at", "last_used_at"]
        read_only_fields = ["created_at", "expires_at"]


class TokenSerializer(KeySerializer):
    user = serializers.CharField(source="user.username", read_only=True)

    class Meta(KeySerializer.Meta):
        model = Token
        fields = [*KeySerializer.Meta.fields, "user"]


class InvitationSerializer(KeySerializer):
    url = serializers.CharField(read_only=True, allow_null=True, help_text="Only in the answer that makes it.")

    class Meta(KeySerializer.Meta):
        model = Invitation
        fields = ["id", "name", "role", "url", "created_by", "created_at", "expires_at"]

    secret = None  # type: ignore[assignment]


class Credentials(mixins.ListModelMixin, ProjectAPI):
    required_role = write_role = Role.ADMIN
    serializer_class: type[KeySerializer]

    def filter_queryset(self, queryset: QuerySet) -> QuerySet:
        return credentials.visible(queryset.model, self.project, self.user, self.role)

    def create(self, request: Request) -> Response:
        """Make one. Its secret is in this answer, and is never shown again."""
        given = self.strictly_checked(self.serializer_class)
        made, secret = credentials.issue(self.get_queryset().model, self.project, self.user, **given)
        vars(made).update(self.shown_once(secret))
        return Response(self.get_serializer(made).data, status=201, headers={"Cache-Control": "no-store"})

    def destroy(self, request: Request, pk: str) -> Response:
        """Revoke it."""
        credentials.revoke(self.get_object(), self.user)
        return Response(status=204)

    def shown_once(self, secret: str) -> dict[str, str]:
        return {"secret": secret}


class Keys(Credentials):
    """Agent keys. Needs the admin role."""

    queryset = AgentKey.objects.all()
    serializer_class = KeySerializer


class Tokens(Credentials):
    """Your tokens or, for an admin, everyone's."""

    required_role = write_role = Role.VIEWER
    queryset = Token.objects.all()
    serializer_class = TokenSerializer


class Invitations(Credentials):
    """Links that have not been used yet. Needs the admin role."""

    queryset = Invitation.objects.all()
    serializer_class = InvitationSerializer

    def shown_once(self, secret: str) -> dict[str, str]:
        return {"url": credentials.invitation_link(self.request._request, secret)}
