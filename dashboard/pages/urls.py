from django.contrib.auth import views as auth
from django.urls import path
from django.views.generic import TemplateView

from dashboard.pages.views import account

app_name = "pages"

frame = TemplateView.as_view(template_name="base.html")

urlpatterns = [
    path("", account.home, name="home"),
    path("sign-in", account.SignIn.as_view(), name="sign_in"),
    path("sign-out", auth.LogoutView.as_view(), name="sign_out"),
    path("password", account.ChangePassword.as_view(), name="password"),
    path("p/<slug:project>/", frame, name="overview"),
    path("p/<slug:project>/trips", frame, name="trips"),
    path("p/<slug:project>/trips/<int:pk>", frame, name="trip"),
    path("p/<slug:project>/sessions", frame, name="sessions"),
    path("p/<slug:project>/sessions/<int:pk>", frame, name="session"),
]
