"""The rules that a new project starts with. They send nothing until they are given a channel."""

from typing import Any

from alerts.models import Rule
from dashboard.accounts.models import Project
from runguard.reasons import Reason

STARTING_RULES: list[dict[str, Any]] = [
    {"name": "Repeated trips", "threshold": 5, "window_s": 3600, "group_by_reason": True},
    {"name": "Conversation too long", "reason": Reason.SESSION_DRIFT, "window_s": 900, "severity": "warning"},
    {"name": "Budget exceeded", "reason": Reason.BUDGET_EXCEEDED, "window_s": 900},
    {
        "name": "Unusually costly session",
        "metric": Rule.Metric.COST_OUTLIER,
        "threshold": 10,
        "window_s": 900,
        "severity": "warning",
    },
]
DEMO_RULE: dict[str, Any] = {"name": "Any stop", "window_s": 600}
"""A visitor would not wait for six stops to see an incident."""


def add_starting_rules(project: Project) -> None:
    rules = [*STARTING_RULES, DEMO_RULE] if project.is_demo else STARTING_RULES
    Rule.objects.bulk_create(Rule(project=project, group_by_agent=True, **fields) for fields in rules)
