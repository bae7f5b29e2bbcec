"""What every API view is made from."""

from typing import Any, TypeVar

from django.contrib.auth.models import User
from django.db.models import QuerySet
from rest_framework.exceptions import ParseError, ValidationError
from rest_framework.request import Request
from rest_framework.routers import SimpleRouter
from rest_framework.serializers import BaseSerializer, Serializer
from rest_framework.viewsets import GenericViewSet

from dashboard.accounts.models import Project, Role
from dashboard.api.pagination import Keyset
from dashboard.api.shapes import declared_parameters
from dashboard.pages.queries.filters import Filter

AnyFilter = TypeVar("AnyFilter", bound=Filter)


class ProjectAPI(GenericViewSet):
    """Sees only the rows of `queryset` in the token's project. Serializers find that in `context["project"]`."""

    required_role = Role.VIEWER
    write_role = Role.OPERATOR
    """For any method but GET. An `@action` may pass its own."""
    lookup_value_regex = "[0-9]{1,18}"

    user: User
    project: Project
    role: Role

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        if "%00" in request.get_full_path():
            raise ParseError("The address holds a NUL character.")
        if request.query_params and self.action in self.action_map.values():  # else the method is refused
            known = self.query_names()
            _refuse("parameter", [name for name in request.query_params if name not in known], known)

    def query_names(self) -> list[str]:
        """Any other is refused: a misspelt filter would list everything, and a misspelt `based_on` check nothing."""
        return declared_parameters(self)

    def get_queryset(self) -> QuerySet:
        return super().get_queryset().filter(project=self.project)

    def get_serializer_context(self) -> dict[str, Any]:
        # The schema's generator makes views with no caller.
        return {**super().get_serializer_context(), "project": getattr(self, "project", None)}

    @property
    def pages(self) -> Keyset:
        assert isinstance(self.paginator, Keyset)
        return self.paginator

    def filters(self, kind: type[AnyFilter]) -> AnyFilter:
        """The query string as the pages read it. Answers 400 where it is bad."""
        filters = kind(self.project, self.request.query_params)
        if not filters.is_valid():
            raise ValidationError({name: list(map(str, problems)) for name, problems in filters.errors.items()})
        return filters

    def checked(self, serializer: type[BaseSerializer], data: Any) -> Any:
        """What the serializer makes of a body or a query string. Answers 400 where it is bad."""
        checker = serializer(data=data, context=self.get_serializer_context())
        checker.is_valid(raise_exception=True)
        return checker.validated_data

    def strictly_checked(self, serializer: type[Serializer], **options: Any) -> Any:
        """The body, where a field that was ignored would mislead: a token asked for with a `role` is no weaker."""
        checker = serializer(data=self.request.data, **options)
        known = [name for name, field in checker.fields.items() if not field.read_only]
        _refuse("field", [name for name in self.request.data if name not in checker.fields], known)
        checker.is_valid(raise_exception=True)
        return checker.validated_data


def _refuse(kind: str, unknown: list[str], known: list[str]) -> None:
    if unknown:
        problem = f"No such {kind}. This takes: {', '.join(known) or 'none'}."
        raise ValidationError({name: [problem] for name in unknown})


def routes(views: dict[str, type[ProjectAPI]]) -> list[Any]:
    """URL patterns for view sets, by prefix. They are named `PREFIX-list`, `PREFIX-detail` and `PREFIX-ACTION`."""
    router = SimpleRouter(trailing_slash=False)
    for prefix, view in views.items():
        router.register(prefix, view, basename=prefix)
    return router.urls
