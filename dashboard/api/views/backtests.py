"""Backtests and suggestions."""

import msgspec
from django.shortcuts import get_object_or_404
from django.urls import reverse
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from dashboard.accounts.models import Role
from dashboard.api.errors import Conflict
from dashboard.api.shapes import CONFIG_PATCH, shape_of, typed_field
from dashboard.api.views.agents import ScopeAPI
from dashboard.api.views.config import ConfigField, patch_in
from dashboard.control.config import patched
from dashboard.tuning.backtests.results import Result
from dashboard.tuning.backtests.running import Backtest
from dashboard.tuning.models import BacktestJob
from dashboard.tuning.suggestions.budget import Budget, suggest_budget
from dashboard.tuning.suggestions.proposals import propose
from dashboard.tuning.tasks import carry_on


class PendingSerializer(serializers.Serializer):
    id = serializers.IntegerField()
    judged = serializers.IntegerField(source="progress.result.sessions", help_text="Sessions so far.")
    total = serializers.IntegerField(source="progress.total")


class ProposalSerializer(serializers.Serializer):
    title = serializers.CharField()
    patch = ConfigField(help_text="The body of a `PATCH` to the agent's config that would apply it.")
    backtest = typed_field(Result, source="backtest.result")
    backtest_is_whole = serializers.BooleanField(source="backtest.done", help_text="Else it is of the latest sessions.")


class BudgetSuggestionSerializer(serializers.Serializer):
    costs = typed_field(Budget | None, help_text="Null until there are enough sessions.")
    proposals = ProposalSerializer(many=True)


OUTCOMES = {200: shape_of(Result), 202: PendingSerializer}


class Backtests(ScopeAPI):
    write_role = Role.VIEWER  # nothing is changed
    serializer_class = PendingSerializer

    @extend_schema(request={"application/json": CONFIG_PATCH}, responses=OUTCOMES)
    def start(self, request: Request, **_: str) -> Response:
        """Judge the stored sessions under an edit, given as for `PATCH` on the config. Nothing is saved.

        A long one answers 202: poll its `Location` until that answers 200.
        """
        scope = self.scope()
        backtest = Backtest(scope, patched(scope.saved.values, patch_in(request)))
        progress = backtest.start()
        return (
            Response(msgspec.to_builtins(progress.result))
            if progress.done
            else self._pending(carry_on(backtest, progress))
        )

    @extend_schema(responses=OUTCOMES)
    def retrieve(self, request: Request, id: int) -> Response:
        """A long backtest: 202 while it runs, then its result, for a day."""
        job = get_object_or_404(self.project.backtests, pk=id)
        if job.failed:
            raise Conflict("The backtest could not go on. The server's log says why.")
        return Response(msgspec.to_builtins(job.progress.result)) if job.done else self._pending(job)

    @extend_schema(responses=BudgetSuggestionSerializer)
    def suggestions(self, request: Request, **_: str) -> Response:
        """A budget per session from the agent's own costs, with its backtest."""
        scope = self.scope()
        budget = suggest_budget(scope)
        proposals = [propose(scope, budget.title, budget.edit)] if budget else []
        return Response(BudgetSuggestionSerializer({"costs": budget, "proposals": proposals}).data)

    def _pending(self, job: BacktestJob) -> Response:
        headers = {
            "Location": self.request.build_absolute_uri(reverse("api:backtest", args=[job.pk])),
            "Retry-After": "1",
        }
        return Response(PendingSerializer(job).data, status=202, headers=headers)
