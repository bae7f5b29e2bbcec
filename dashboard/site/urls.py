from django.urls import include, path

from dashboard.site.static import static_file

urlpatterns = [
    path("static/<path:name>", static_file, name="static"),
    path("api/", include("alerts.api.urls")),
    path("api/", include("dashboard.api.urls")),
    path("", include("alerts.urls")),
    path("", include("dashboard.tuning.urls")),
    path("", include("dashboard.workspace.urls")),
    path("", include("dashboard.pages.urls")),
]
