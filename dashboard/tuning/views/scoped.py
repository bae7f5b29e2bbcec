"""What the pages of an agent and those of the project's defaults share."""

from collections.abc import Callable
from functools import cached_property, wraps
from typing import Any

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render

from dashboard.accounts.access import ProjectRequest, View, project_view
from dashboard.accounts.models import Role
from dashboard.control.models import ConfigVersion
from dashboard.pages.parameters import whole_number
from dashboard.tuning.scope import Scope
from dashboard.tuning.status import Rollout, Status, Steering, rollout, statuses, steering


def scope_view(*, write: Role = Role.OPERATOR) -> Callable[[View], View]:
    """Passes the view a `Scope`: of the agent `pk` or, where the address has none, of the project's defaults."""

    def decorate(view: View) -> View:
        @project_view(write=write)
        @wraps(view)
        def scoped(request: ProjectRequest, pk: int | None = None, **arguments: Any) -> Any:
            agent = None if pk is None else get_object_or_404(request.project.agents, pk=pk)
            return view(request, Scope(request.project, agent), **arguments)

        return scoped

    return decorate


class Frame:
    """The head of every such page. Lazy, so that a fragment pays only for what it shows."""

    def __init__(self, scope: Scope) -> None:
        self.scope = scope

    @cached_property
    def status(self) -> Status | None:
        return statuses(self.scope.project, [self.scope.agent])[0] if self.scope.agent else None

    @cached_property
    def rollout(self) -> Rollout:
        return rollout(self.scope)

    @cached_property
    def steering(self) -> Steering | None:
        return steering(self.scope.agent) if self.scope.agent else None

    @cached_property
    def pause(self) -> ConfigVersion | None:
        return self.scope.versions().filter(kind=ConfigVersion.Kind.PAUSE).first()


def show(request: ProjectRequest, scope: Scope, template: str, code: int = 200, **context: Any) -> HttpResponse:
    roles = {"may_edit": request.role.includes(Role.OPERATOR), "is_admin": request.role.includes(Role.ADMIN)}
    context |= {"scope": scope, "agent": scope.agent, "frame": Frame(scope), **roles}
    return render(request, template, context, status=code)


def based_on(request: ProjectRequest) -> int:
    """The version that a form showed. One that does not say is older than every edit."""
    return whole_number(request.POST.get("based_on")) or 0
