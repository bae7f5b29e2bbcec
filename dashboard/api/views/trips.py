from django.http.response import HttpResponseBase
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from dashboard.api.base import ProjectAPI
from dashboard.api.shapes import filters_of
from dashboard.api.views.backtests import ProposalSerializer
from dashboard.history.models import Trip
from dashboard.pages.downloads import csv_response
from dashboard.pages.marks import mark_trip
from dashboard.pages.queries.trips import TripFilter
from dashboard.tuning.suggestions.proposals import advise


class TripSerializer(serializers.ModelSerializer):
    agent = serializers.CharField(source="agent.name")
    session_id = serializers.CharField(source="session.external_id", help_text="As the agent gave it.")
    action = serializers.ChoiceField(["log", "steer", "stop"])

    class Meta:
        model = Trip
        fields = [
            *("id", "time", "agent", "session_id", "session", "reason", "detail", "action", "shadow", "subject"),
            *("field", "limit", "value", "step", "steps", "config_version", "cost_usd", "refusals", "mark"),
        ]


class MarkSerializer(serializers.Serializer):
    mark = serializers.ChoiceField(Trip.Mark.choices, allow_blank=True, help_text="Empty takes a mark back.")


class TripGroupSerializer(serializers.Serializer):
    agent = serializers.CharField(source="agent.name")
    reason = serializers.CharField()
    subject = serializers.CharField()
    count = serializers.IntegerField()
    stops = serializers.IntegerField(help_text="Enforced ones.")
    shadows = serializers.IntegerField()
    last_at = serializers.DateTimeField()
    trend = serializers.ListField(child=serializers.IntegerField(), help_text="Counts through the period.")


class AdviceSerializer(serializers.Serializer):
    passes_already = serializers.BooleanField(help_text="Under the config that is saved now.")
    proposals = ProposalSerializer(many=True)


class Trips(mixins.RetrieveModelMixin, ProjectAPI):
    """One verdict of the breaker."""

    queryset = Trip.objects.select_related("project", "agent", "session")
    serializer_class = TripSerializer

    @extend_schema(parameters=filters_of(TripFilter))
    def list(self, request: Request) -> Response:
        """Trips, the newest first."""
        trips = self.pages.paginate(request, self.filters(TripFilter).page)
        return self.get_paginated_response(TripSerializer(trips, many=True).data)

    @extend_schema(request=MarkSerializer)
    def partial_update(self, request: Request, pk: str) -> Response:
        """Mark a trip right or wrong."""
        trip = self.get_object()
        mark_trip(trip, self.checked(MarkSerializer, request.data)["mark"], self.user)
        return Response(TripSerializer(trip).data)

    @extend_schema(parameters=filters_of(TripFilter), responses=TripGroupSerializer(many=True))
    @action(detail=False)
    def groups(self, request: Request) -> Response:
        """Trips with the same agent, reason and tool, the largest group first."""
        groups = self.pages.paginate(request, self.filters(TripFilter).groups)
        return self.get_paginated_response(TripGroupSerializer(groups, many=True).data)

    @extend_schema(parameters=filters_of(TripFilter), responses={(200, "text/csv"): str})
    @action(detail=False)
    def csv(self, request: Request) -> HttpResponseBase:
        """All the trips that match, as CSV."""
        return csv_response(request._request, self.filters(TripFilter).trips())

    @extend_schema(responses=AdviceSerializer)
    @action(detail=True)
    def suggestions(self, request: Request, pk: str) -> Response:
        """The smallest edits that would have let this trip's session pass, each with its backtest."""
        return Response(AdviceSerializer(advise(self.get_object())).data)
