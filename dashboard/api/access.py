"""Who is calling, and whether their role allows it."""

from typing import Any

from django.contrib.auth.models import User
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from rest_framework.authentication import BaseAuthentication
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.permissions import SAFE_METHODS, BasePermission
from rest_framework.request import Request

from dashboard.accounts.access import require_role, role_of
from dashboard.accounts.models import Token


class BearerToken(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[User, Token]:
        scheme, _, secret = request.headers.get("Authorization", "").partition(" ")
        if scheme.lower() != "bearer":
            raise AuthenticationFailed("Send the header `Authorization: Bearer TOKEN`. Tokens are made in Settings.")
        token = Token.find(secret.strip())
        if token is None:
            raise AuthenticationFailed("This token is unknown or revoked. An agent key does not work here.")
        token.note_use()
        return token.user, token

    def authenticate_header(self, request: Request) -> str:
        return "Bearer"


class BearerTokenScheme(OpenApiAuthenticationExtension):
    target_class = BearerToken
    name = "token"

    def get_security_definition(self, auto_schema: object) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}


class HasRole(BasePermission):
    """Binds a `ProjectAPI` view to the token's project."""

    def has_permission(self, request: Request, view: Any) -> bool:
        assert isinstance(request.auth, Token)
        view.user, view.project = request.auth.user, request.auth.project
        view.role = role_of(view.user, view.project)
        if view.role is None:
            return False
        require_role(view.role, view.required_role if request.method in SAFE_METHODS else view.write_role)
        return True
