"""The design system's tags and filters: `{% load ui %}`."""

import json
import re
from collections.abc import Callable, Mapping
from datetime import datetime
from functools import cache
from pathlib import Path
from typing import Any

from django import template
from django.contrib.staticfiles import finders
from django.forms import BaseForm, BoundField
from django.templatetags.static import static
from django.utils import timezone
from django.utils.html import format_html
from django.utils.safestring import mark_safe

from dashboard.pages import formats
from runguard.reasons import Reason

register = template.Library()

CHART = '<div class="chart {}" role="img" aria-label="{}"><script type="application/json">{}</script><div></div></div>'

for _format in (formats.money, formats.number, formats.compact, formats.percent, formats.duration):
    register.filter(_format)
register.filter(formats.reason_label)


@register.filter
def pairs(mapping: Mapping[str, Any]) -> list[tuple[str, Any]]:
    """For keys that users choose: in a template, `mapping.items` would give the value of a key named "items"."""
    return list(mapping.items())


@register.filter
def ago(when: datetime | None) -> str:
    return _time(when, formats.ago)


@register.filter
def moment(when: datetime | None) -> str:
    return _time(when, formats.moment)


def _time(when: datetime | None, describe: Callable[[datetime], str]) -> str:
    if not when:
        return "–"
    local = timezone.localtime(when)
    exact = f"{local:%Y-%m-%d %H:%M:%S %Z}"
    return format_html('<time datetime="{}" title="{}">{}</time>', local.isoformat(), exact, describe(when))


@register.simple_tag
@cache
def icon(name: str) -> str:
    return format_html('<svg class="icon" aria-hidden="true"><use href="{}#{}"/></svg>', static("icons.svg"), name)


@register.simple_tag
def reason_badge(reason: str) -> str:
    summary, label = Reason(reason).summary, formats.reason_label(reason)
    return format_html('<span class="reason" data-reason="{}" title="{}">{}</span>', reason, summary, label)


@register.simple_tag
def action_badge(action: str, shadow: bool = False) -> str:
    tone = "shadow" if shadow else {"stop": "danger", "steer": "warning"}.get(action, "")
    return format_html('<span class="badge {}">{}</span>', tone, formats.outcome_label(action, shadow))


@register.simple_tag
def chart(figure: dict[str, Any], label: str, size: str = "") -> str:
    """A plotly figure, as plain dictionaries. The page includes `partials/chart_scripts.html`."""
    # Only "<" can end a script. Django's `json_script` escapes more, and takes ten times as long.
    return format_html(CHART, size, label, mark_safe(json.dumps(figure).replace("<", "\\u003c")))


@register.simple_tag
@cache
def plotly_style_ids() -> list[str]:
    """plotly adds the styles of its maps inline, which the CSP refuses, unless the page has an element of their id."""
    bundle = Path(str(finders.find("plotly/plotly.min.js"))).read_text("utf-8")
    return re.findall(r'document\.getElementById\("([0-9a-f]{64})"\)', bundle)


@register.inclusion_tag("partials/field.html")
def field(field: BoundField) -> dict[str, Any]:
    return {"field": field}


@register.inclusion_tag("partials/form.html")
def fields(form: BaseForm) -> dict[str, Any]:
    return {"form": form}


@register.inclusion_tag("partials/snippet.html")
def snippet(text: str) -> dict[str, Any]:
    return {"text": text}


@register.inclusion_tag("partials/pagination.html", takes_context=True)
def pagination(context: template.RequestContext, next_cursor: object) -> dict[str, Any]:
    return {"request": context.request, "next": next_cursor}
