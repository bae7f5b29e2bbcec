from django.contrib import messages
from django.db.models import Exists, OuterRef
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from alerts.actions import incidents as actions
from alerts.actions.channels import resend
from alerts.delivery.log import logged
from alerts.metrics import METRICS
from alerts.models import Route
from alerts.wording import evidence_for
from dashboard.accounts.access import ProjectRequest, project_view
from dashboard.pages.queries.paging import page_of

OPEN_SHOWN = 100


@project_view()
def incidents(request: ProjectRequest) -> HttpResponse:
    project = request.project
    rows = project.incidents.filter(storm=None).annotate(told=Exists(Route.objects.filter(incident=OuterRef("pk"))))
    still_open = rows.filter(resolved_at=None)
    context = {
        "open": still_open.order_by("-pk")[:OPEN_SHOWN],
        "open_count": still_open.count(),
        "resolved": page_of(rows.exclude(resolved_at=None), "id", request.GET.get("cursor")),
        "connected": project.alert_rules.filter(enabled=True, channels__isnull=False).exists(),
    }
    return render(request, "alerts/incidents.html", context)


@project_view()
def incident(request: ProjectRequest, pk: int) -> HttpResponse:
    found = get_object_or_404(request.project.incidents.select_related("rule", "storm"), pk=pk)
    metric, evidence = METRICS[found.metric], evidence_for(found)
    family = found.members.all() if found.is_storm else request.project.incidents.filter(pk=pk)
    cursor = request.GET.get("cursor")
    context = {
        "incident": found,
        "evidence": evidence,
        "editor_path": evidence.session and evidence.editor_path(evidence.session.agent),
        "value": metric.show(found.value),
        "peak": metric.show(found.peak),
        "holds_pause": family.filter(resolved_at=None).exclude(pause="").exists(),
        "members": page_of(family, "id", cursor) if found.is_storm else None,
        "deliveries": logged().filter(route__incident=found).order_by("-pk")[:100],
    }
    return render(request, "alerts/incident.html", context)


@require_POST
@project_view()
def act(request: ProjectRequest, pk: int) -> HttpResponse:
    found = get_object_or_404(request.project.incidents, pk=pk)
    try:
        match request.POST.get("do"):
            case "acknowledge":
                actions.acknowledge(found, request.user)
            case "resolve" | "resume" as do:
                actions.resolve(found, request.user, resuming=do == "resume")
            case _:
                raise Http404("No such action.")
    except actions.Refused as refusal:
        messages.warning(request, str(refusal))
    return redirect(found)


@require_POST
@project_view()
def resend_delivery(request: ProjectRequest, pk: int) -> HttpResponse:
    delivery = get_object_or_404(logged(), pk=pk, channel__project=request.project)
    try:
        resend(delivery, request.user)
        messages.success(request, f"Sending it to {delivery.channel} again.")
    except actions.Refused as refusal:
        messages.warning(request, str(refusal))
    return redirect(delivery.route.incident or delivery.channel)
