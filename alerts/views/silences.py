from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from alerts.actions.incidents import end_silence, start_silence
from alerts.forms import SilenceForm
from dashboard.accounts.access import ProjectRequest, project_view
from dashboard.pages.queries.paging import page_of


@project_view()
def silences(request: ProjectRequest) -> HttpResponse:
    suggested = {name: request.GET.get(name) for name in ("rule", "agent", "reason")}
    form = SilenceForm(request.POST if request.method == "POST" else None, request.project, suggested)
    if form.is_valid():
        start_silence(form.instance, form.cleaned_data["duration_s"], request.user)
        messages.success(request, "Silenced. What is still firing when the silence ends will be announced then.")
        return redirect("alerts:silences", request.project.slug)
    page = page_of(request.project.silences.select_related("rule"), "expires_at", request.GET.get("cursor"))
    return render(request, "alerts/silences.html", {"form": form, "page": page})


@require_POST
@project_view()
def end(request: ProjectRequest, pk: int) -> HttpResponse:
    end_silence(get_object_or_404(request.project.silences, pk=pk), request.user)
    return redirect("alerts:silences", request.project.slug)
