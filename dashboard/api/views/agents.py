from typing import Any

from django.http import Http404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from dashboard.api.base import ProjectAPI
from dashboard.api.shapes import typed_field
from dashboard.control import config
from dashboard.history.figures import Figures
from dashboard.history.models import Agent
from dashboard.tuning.scope import Scope
from dashboard.tuning.status import Rollout, Steering, rollout, statuses, steering
from dashboard.workspace.projects import delete_agent
from runguard.values import storable


class AgentSerializer(serializers.Serializer):
    id = serializers.IntegerField(source="agent.pk")
    name = serializers.CharField(source="agent.name")
    steps = serializers.IntegerField(source="agent.steps", help_text="How many are stored.")
    dropped = serializers.IntegerField(source="agent.dropped", help_text="Entries of its history that never arrived.")
    paused = serializers.BooleanField(source="agent.paused")
    last_step_at = serializers.DateTimeField(source="agent.last_step_at", allow_null=True)
    mode = serializers.CharField(source="config.mode")
    budget_usd = serializers.FloatField(source="config.budget_usd", allow_null=True)
    daily_budget_usd = serializers.FloatField(source="config.daily_budget_usd", allow_null=True)
    spent_today_usd = serializers.FloatField()
    instances = serializers.IntegerField(help_text="How many are connected.")
    week = typed_field(Figures, help_text="The last 7 days.")


class AgentInFullSerializer(AgentSerializer):
    rollout = typed_field(Rollout)
    steering = typed_field(Steering)


class NoteSerializer(serializers.Serializer):
    note = serializers.CharField(max_length=config.NOTE_CHARS, default="", allow_blank=True)


class ScopeAPI(ProjectAPI):
    """For the agent that the address names or, where it names none, the project's defaults."""

    queryset = Agent.objects.all()

    @property
    def agent(self) -> Agent:
        # A name such as ".." or "a/config" cannot stand in a path.
        name = self.request.query_params.get("name", "-") if self.kwargs["name"] == "-" else self.kwargs["name"]
        agent = self.project.agents.filter(name=storable(name)).first()
        if agent is None:
            raise Http404("This project has no agent of that name. An agent exists from its first request.")
        return agent

    def query_names(self) -> list[str]:
        return super().query_names() + (["name"] if self.kwargs.get("name") == "-" else [])

    def scope(self) -> Scope:
        return Scope(self.project, self.agent if "name" in self.kwargs else None)


class Agents(ScopeAPI):
    serializer_class = AgentSerializer

    def list(self, request: Request) -> Response:
        """The project's agents."""
        agents: Any = self.paginate_queryset(self.get_queryset())
        return self.get_paginated_response(AgentSerializer(statuses(self.project, agents), many=True).data)

    @extend_schema(responses=AgentInFullSerializer)
    def retrieve(self, request: Request, name: str) -> Response:
        """One agent, with how far its config is applied, and how often steering alone ended a loop."""
        return self._shown(self.agent)

    def destroy(self, request: Request, name: str) -> Response:
        """Delete an agent with its history and config. Needs the admin role."""
        delete_agent(self.agent, self.user)
        return Response(status=204)

    @extend_schema(request=NoteSerializer, responses=AgentInFullSerializer)
    def pause(self, request: Request, name: str) -> Response:
        """Refuse the next call of each of its sessions, until it is resumed."""
        config.pause(self.agent, self.user, self.checked(NoteSerializer, request.data)["note"])
        return self._shown(self.agent)

    @extend_schema(request=NoteSerializer, responses=AgentInFullSerializer)
    def resume(self, request: Request, name: str) -> Response:
        """Let a paused agent run again."""
        config.resume(self.agent, self.user, self.checked(NoteSerializer, request.data)["note"])
        return self._shown(self.agent)

    def _shown(self, agent: Agent) -> Response:
        status = vars(statuses(self.project, [agent])[0])
        more = {"rollout": rollout(Scope(self.project, agent)), "steering": steering(agent)}
        return Response(AgentInFullSerializer(status | more).data)
