from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from dashboard.api.base import ProjectAPI
from dashboard.api.shapes import filters_of, typed_field
from dashboard.history.figures import Figures
from dashboard.pages.queries.overview import Headline, Overview, OverviewFilter


class TripSeriesSerializer(serializers.Serializer):
    reason = serializers.CharField()
    shadow = serializers.BooleanField()
    counts = serializers.ListField(child=serializers.IntegerField())


class SpendSeriesSerializer(serializers.Serializer):
    agent = serializers.CharField(allow_null=True, help_text="Null for all the others together.")
    usd = serializers.ListField(child=serializers.FloatField())


class RankedAgentSerializer(serializers.Serializer):
    agent = serializers.CharField(source="agent.name")
    figures = typed_field(Figures)
    trips = serializers.IntegerField()
    shadow_trips = serializers.IntegerField()
    reason = serializers.CharField(help_text="Its most frequent.")
    tool = serializers.CharField(help_text="The most frequent for that reason.")


class OverviewSerializer(serializers.Serializer):
    headline = typed_field(Headline)
    previous = typed_field(Headline | None, help_text="The period before; null where that is past the retention.")
    edges = serializers.ListField(child=serializers.DateTimeField(), help_text="A series has a value between each two.")
    trips = TripSeriesSerializer(many=True)
    spend = SpendSeriesSerializer(many=True)
    agents = RankedAgentSerializer(many=True, help_text="Those that wasted most.")


class Overviews(ProjectAPI):
    @extend_schema(parameters=filters_of(OverviewFilter), responses=OverviewSerializer)
    def retrieve(self, request: Request) -> Response:
        """The project's figures for a period: by default the last 24 hours."""
        overview = Overview(self.filters(OverviewFilter))
        trips = overview.trips_over_time.items()
        shown = {
            "headline": overview.headline,
            "previous": overview.previous,
            "edges": overview.period.edges,
            "trips": [{"reason": reason, "shadow": shadow, "counts": counts} for (reason, shadow), counts in trips],
            "spend": [{"agent": agent, "usd": usd} for agent, usd in overview.spend_over_time.items()],
            "agents": overview.ranking,
        }
        return Response(OverviewSerializer(shown).data)
