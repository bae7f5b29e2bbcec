from django.contrib.auth.views import LogoutView
from django.urls import include, path

from dashboard.pages.views import account, overview, sessions, trips

app_name = "pages"

in_project = [
    path("", overview.overview, name="overview"),
    path("feed", overview.feed, name="feed"),
    path("first-step", overview.first_step, name="first_step"),
    path("trips", trips.trips, name="trips"),
    path("trips/groups", trips.trip_groups, name="trip_groups"),
    path("trips.csv", trips.export, name="trips_csv"),
    path("trips/<int:pk>", trips.trip, name="trip"),
    path("trips/<int:pk>/mark", trips.mark, name="trip_mark"),
    path("sessions", sessions.sessions, name="sessions"),
    path("sessions/<int:pk>", sessions.session, name="session"),
    path("sessions/<int:pk>/steps/<int:number>", sessions.step, name="session_step"),
    path("sessions/<int:pk>/order", sessions.order, name="session_order"),
    path("sessions/<int:pk>/replay", sessions.download, name="session_replay"),
    path("sessions/<int:pk>/delete", sessions.delete, name="session_delete"),
]

urlpatterns = [
    path("", account.home, name="home"),
    path("sign-in", account.SignIn.as_view(), name="sign_in"),
    path("sign-out", LogoutView.as_view(), name="sign_out"),
    path("password", account.ChangePassword.as_view(), name="password"),
    path("p/<slug:project>/", include(in_project)),
]
