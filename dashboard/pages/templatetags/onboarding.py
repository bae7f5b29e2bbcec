"""What a project with no steps yet is shown: `{% load onboarding %}`."""

from typing import Any

from django import template
from django.conf import settings

from dashboard.history.models import Session

register = template.Library()

SNIPPET = """\
import runguard

runguard.install(
    agent="my-agent",
    url="{url}",
    api_key="{key}",
)

@runguard.tool
def search(query: str) -> str:
    return "No results."

try:
    with runguard.session():
        for _ in range(20):  # a stand-in for an agent that is stuck
            search("refund policy")
except runguard.BreakerTripped as trip:
    print(trip)"""


@register.inclusion_tag("partials/snippet.html", takes_context=True)
def agent_snippet(context: template.RequestContext, key: str = "YOUR_AGENT_KEY") -> dict[str, Any]:
    """A whole program that reports to this server, and is stopped."""
    url = settings.GIVEN_PUBLIC_URL or context.request.build_absolute_uri("/").rstrip("/")
    return {"text": SNIPPET.format(url=url, key=key)}


@register.inclusion_tag("pages/first_step_notice.html", takes_context=True)
def first_step_notice(context: template.RequestContext) -> dict[str, Any]:
    project = context["request"].project
    sessions = Session.objects.filter(project=project, steps__gt=0).select_related("agent")
    return {"project": project, "session": sessions.order_by("started_at").first()}
