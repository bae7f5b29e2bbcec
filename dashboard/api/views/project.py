"""The project, its members and its audit log."""

from django.db.models import QuerySet
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import mixins, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from dashboard.accounts.access import require_owner, require_role
from dashboard.accounts.models import AuditEvent, Membership, Project, Role, Token
from dashboard.accounts.projects import create_project
from dashboard.api.base import ProjectAPI
from dashboard.database import writing
from dashboard.workspace import audit_log, credentials, members, projects


class ProjectSerializer(serializers.ModelSerializer):
    class Meta:
        model = Project
        fields = ["id", "name", "slug", "retention_days", "is_demo"]
        read_only_fields = ["slug", "is_demo"]


class NewProjectSerializer(serializers.ModelSerializer):
    token = serializers.CharField(read_only=True, help_text="Yours, for the new project. It is shown only now.")

    class Meta:
        model = Project
        fields = ["id", "name", "slug", "token"]
        read_only_fields = ["slug"]


class MemberSerializer(serializers.ModelSerializer):
    user = serializers.CharField(source="user.username", read_only=True)

    class Meta:
        model = Membership
        fields = ["id", "user", "role", "created_at"]
        read_only_fields = ["created_at"]


class AuditEventSerializer(serializers.ModelSerializer):
    class Meta:
        model = AuditEvent
        fields = ["id", "time", "actor", "action", "target", "detail"]


class Projects(ProjectAPI):
    write_role = Role.ADMIN
    serializer_class = ProjectSerializer

    def retrieve(self, request: Request) -> Response:
        """The token's project."""
        return Response(ProjectSerializer(self.project).data)

    def partial_update(self, request: Request) -> Response:
        """Rename the project, or change how long it keeps history."""
        projects.update_project(self.project, self.user, **self.strictly_checked(ProjectSerializer, partial=True))
        return self.retrieve(request)

    @extend_schema(parameters=[OpenApiParameter("confirm", required=True, description="The project's slug.")])
    def destroy(self, request: Request) -> Response:
        """Delete the project, with all that it holds."""
        if request.query_params.get("confirm") != self.project.slug:
            raise serializers.ValidationError({"confirm": ["Give the project's slug. Nothing was deleted."]})
        projects.delete_project(self.project, self.user)
        return Response(status=204)

    @extend_schema(request=NewProjectSerializer, responses={201: NewProjectSerializer})
    def create(self, request: Request) -> Response:
        """Make another project, with you as its admin. Only the server's owner may."""
        require_owner(self.user)
        name = self.checked(NewProjectSerializer, request.data)["name"]
        with writing():
            project = create_project(name, self.user)
            _, secret = credentials.issue(Token, project, self.user, "Made with the project")
        return Response(NewProjectSerializer(vars(project) | {"token": secret}).data, status=201)


class Members(mixins.ListModelMixin, ProjectAPI):
    """The project's members."""

    write_role = Role.VIEWER  # anyone may leave
    queryset = Membership.objects.select_related("project", "user")
    serializer_class = MemberSerializer

    def partial_update(self, request: Request, pk: str) -> Response:
        """Change a member's role. Needs the admin role. The last admin stays one."""
        require_role(self.role, Role.ADMIN)
        membership = self.get_object()
        members.set_role(membership, self.checked(MemberSerializer, request.data)["role"], self.user)
        return Response(MemberSerializer(membership).data)

    def destroy(self, request: Request, pk: str) -> Response:
        """Leave or, as an admin, remove a member. Their tokens are revoked."""
        members.remove(self.get_object(), self.user, self.role)
        return Response(status=204)


@extend_schema(parameters=[OpenApiParameter("q", description="Words in the actor, action or target.")])
class Audit(mixins.ListModelMixin, ProjectAPI):
    """Who changed what. Needs the admin role."""

    required_role = write_role = Role.ADMIN
    queryset = AuditEvent.objects.all()
    serializer_class = AuditEventSerializer

    def filter_queryset(self, queryset: QuerySet) -> QuerySet:
        return audit_log.events(self.project, self.request.query_params.get("q", ""))
