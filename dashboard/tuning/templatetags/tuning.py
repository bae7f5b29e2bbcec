"""`{% load tuning %}`."""

import re

from django import template
from django.utils.html import escape
from django.utils.safestring import mark_safe

from dashboard.tuning.editor.texts import typed
from dashboard.tuning.scope import Scope

register = template.Library()
register.filter(typed)


@register.simple_tag(takes_context=True)
def scope_url(context: template.Context, view: str, *arguments: int) -> str:
    """The address of that view for the agent, or the defaults, that the page is about."""
    scope: Scope = context["scope"]
    return scope.url(view, *arguments)


@register.filter
def with_code(text: str) -> str:
    """Help texts mark names with backticks."""
    return mark_safe(re.sub(r"`(.+?)`", r"<code>\1</code>", escape(text)))
