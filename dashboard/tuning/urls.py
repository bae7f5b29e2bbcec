from django.urls import path

from dashboard.tuning.views import agents, editor, suggestions, versions

app_name = "tuning"

AGENT, DEFAULTS = "p/<slug:project>/agents/<int:pk>", "p/<slug:project>/defaults"
FOR_BOTH = [
    ("head", "head", agents.head),
    ("instances", "instances", agents.instances),
    ("review", "review", editor.review),
    ("backtest", "backtests/<int:number>", editor.backtest_job),
    ("versions", "versions", versions.versions),
    ("rollback", "versions/<int:number>/rollback", versions.rollback),
]

urlpatterns = [
    path("p/<slug:project>/agents", agents.agents, name="agents"),
    path(AGENT, editor.editor, name="agent"),
    path(DEFAULTS, editor.editor, name="defaults"),
    *(path(f"{scope}/{route}", view, name=name) for scope in (AGENT, DEFAULTS) for name, route, view in FOR_BOTH),
    path(f"{AGENT}/pause", agents.pause, name="pause"),
    path(f"{AGENT}/resume", agents.resume, name="resume"),
    path(f"{AGENT}/suggestions", suggestions.advice, name="advice"),
    path(f"{AGENT}/suggestions/budget", suggestions.budget, name="budget"),
    path("p/<slug:project>/trips/<int:pk>/suggestions", suggestions.for_trip, name="suggestions"),
]
