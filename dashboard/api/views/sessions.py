from typing import Literal

from django.http import HttpResponse
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from dashboard.accounts.access import require_role
from dashboard.accounts.models import Role
from dashboard.api.base import ProjectAPI
from dashboard.api.shapes import filters_of, typed_field
from dashboard.control import orders
from dashboard.history import journal
from dashboard.history.models import Session
from dashboard.pages.downloads import replay_response
from dashboard.pages.queries.agent_tree import agent_tree
from dashboard.pages.queries.sessions import SessionFilter
from dashboard.pages.queries.timeline import Timeline
from dashboard.workspace.projects import delete_session
from runguard.journal import Entry


class SessionSerializer(serializers.ModelSerializer):
    agent = serializers.CharField(source="agent.name")
    session_id = serializers.CharField(source="external_id", help_text="As the agent gave it.")

    class Meta:
        model = Session
        fields = [
            *("id", "agent", "session_id", "parent", "labels", "started_at", "last_at", "closed", "detached"),
            *("steps", "model_calls", "tool_calls", "input_tokens", "output_tokens", "cost_usd", "waste_usd"),
            *("unpriced", "depth", "circuit", "config_version", "trip_count", "steers", "stops", "shadow_stops"),
            *("reason", "opening"),
        ]


class JournalEntrySerializer(serializers.Serializer):
    position = serializers.IntegerField()
    entry = typed_field(Entry)


class TreeNodeSerializer(serializers.Serializer):
    name = serializers.CharField()
    depth = serializers.IntegerField()
    first_step = serializers.IntegerField()
    steps = serializers.IntegerField()
    cost_usd = serializers.FloatField()
    handoffs = serializers.DictField(child=serializers.IntegerField(), help_text="By receiver.")


class Sessions(mixins.RetrieveModelMixin, ProjectAPI):
    """One run or conversation."""

    queryset = Session.objects.select_related("project", "agent")
    serializer_class = SessionSerializer

    @extend_schema(parameters=filters_of(SessionFilter))
    def list(self, request: Request) -> Response:
        """Sessions, the newest first."""
        sessions = self.pages.paginate(request, self.filters(SessionFilter).page)
        return self.get_paginated_response(SessionSerializer(sessions, many=True).data)

    def destroy(self, request: Request, pk: str) -> Response:
        """Delete a session with its text and trips. Needs the admin role."""
        require_role(self.role, Role.ADMIN)
        delete_session(self.get_object(), self.user)
        return Response(status=204)

    @extend_schema(responses=JournalEntrySerializer(many=True))
    @action(detail=True)
    def journal(self, request: Request, pk: str) -> Response:
        """The timeline, in order: steps with their scores, attempts, verdicts, steering and config changes."""
        session = self.get_object()
        numbered = self.pages.paginate_by_offset(
            request, lambda start, stop: enumerate(journal.entries(session, start, stop), start)
        )
        rows = [{"position": position, "entry": entry} for position, entry in numbered]
        return self.get_paginated_response(JournalEntrySerializer(rows, many=True).data)

    @extend_schema(responses=TreeNodeSerializer(many=True))
    @action(detail=True)
    def tree(self, request: Request, pk: str) -> Response:
        """The agents that worked in it, each before those under it."""
        session = self.get_object()
        nodes = agent_tree(Timeline(journal.entries(session)).rows, session.agent.name)
        shown = self.pages.paginate_by_offset(request, lambda start, stop: nodes[start:stop])
        return self.get_paginated_response(TreeNodeSerializer(shown, many=True).data)

    @extend_schema(responses={(200, "application/x-ndjson"): str})
    @action(detail=True)
    def replay(self, request: Request, pk: str) -> HttpResponse:
        """The session as a file for `runguard replay`."""
        return replay_response(self.get_object())

    @extend_schema(request=None, responses={204: None})
    @action(detail=True, methods=["post"])
    def stop(self, request: Request, pk: str) -> Response:
        """Stop the session at its next call."""
        return self._order("stop")

    @extend_schema(request=None, responses={204: None})
    @action(detail=True, methods=["post"], url_path="continue", url_name="continue")
    def go_on(self, request: Request, pk: str) -> Response:
        """Let a stopped session continue. A cap still holds."""
        return self._order("continue")

    def _order(self, do: Literal["stop", "continue"]) -> Response:
        orders.give(self.get_object(), do, self.user)
        return Response(status=204)
