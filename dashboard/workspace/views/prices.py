"""Model prices: the `prices` table of the project's defaults."""

from django.http import HttpResponse

from dashboard.accounts.access import ProjectRequest, project_view
from dashboard.history.models import Session
from dashboard.tuning.programs import opening_steps
from dashboard.tuning.scope import Scope
from dashboard.tuning.views.editor import edit
from runguard.config.policy import row_for
from runguard.pricing.costs import CAUTIOUS

SESSIONS_SEARCHED = 2000


@project_view()
def prices(request: ProjectRequest) -> HttpResponse:
    scope = Scope(request.project)
    recent = scope.sessions().values("pk")[:SESSIONS_SEARCHED]
    steps = opening_steps(Session.objects.filter(pk__in=recent, unpriced=True).order_by("-started_at"))
    models = {step.name for step in steps if step.cost_note == "unpriced_model" and step.name}
    unpriced = sorted(model for model in models if not row_for(model, scope.saved.values.get("prices", {})))
    return edit(request, scope, "workspace/prices.html", unpriced=unpriced[:20], cautious=CAUTIOUS)
