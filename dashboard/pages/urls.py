from django.contrib.auth import views as auth
from django.urls import path
from django.views.generic import TemplateView

app_name = "pages"

frame = TemplateView.as_view(template_name="base.html")

urlpatterns = [
    path("sign-in", auth.LoginView.as_view(template_name="pages/sign_in.html"), name="sign_in"),
    path("sign-out", auth.LogoutView.as_view(next_page="pages:sign_in"), name="sign_out"),
    path("password", frame, name="password"),
    path("p/<slug:slug>/", frame, name="overview"),
    path("p/<slug:slug>/trips", frame, name="trips"),
    path("p/<slug:slug>/trips/<int:pk>", frame, name="trip"),
    path("p/<slug:slug>/sessions", frame, name="sessions"),
    path("p/<slug:slug>/sessions/<int:pk>", frame, name="session"),
]
