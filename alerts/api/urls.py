from django.urls import path

from alerts.api import views
from dashboard.api.base import routes

urlpatterns = [
    *routes(
        {
            "channels": views.Channels,
            "rules": views.Rules,
            "incidents": views.Incidents,
            "silences": views.Silences,
            "deliveries": views.Deliveries,
        }
    ),
    path("alerts/health", views.Monitoring.as_view({"get": "health"}), name="alerts-health"),
    path("metrics", views.Monitoring.as_view({"get": "metrics"}), name="metrics"),
]
