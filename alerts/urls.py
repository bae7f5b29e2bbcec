from django.urls import include, path

from alerts.views import channels, incidents, rules, silences

app_name = "alerts"

below = [
    path("incidents/<int:pk>", incidents.incident, name="incident"),
    path("incidents/<int:pk>/act", incidents.act, name="incident_act"),
    path("deliveries/<int:pk>/resend", incidents.resend_delivery, name="delivery_resend"),
    path("rules", rules.rules, name="rules"),
    path("rules/new", rules.rule, name="rule_new"),
    path("rules/new/preview", rules.rule_preview, name="rule_new_preview"),
    path("rules/<int:pk>", rules.rule, name="rule"),
    path("rules/<int:pk>/preview", rules.rule_preview, name="rule_preview"),
    path("rules/<int:pk>/delete", rules.delete, name="rule_delete"),
    path("channels", channels.channels, name="channels"),
    path("channels/new", channels.channel, name="channel_new"),
    path("channels/<int:pk>", channels.channel, name="channel"),
    path("channels/<int:pk>/test", channels.test, name="channel_test"),
    path("channels/<int:pk>/delete", channels.delete, name="channel_delete"),
    path("silences", silences.silences, name="silences"),
    path("silences/<int:pk>/end", silences.end, name="silence_end"),
]

urlpatterns = [
    path("p/<slug:project>/alerts", incidents.incidents, name="incidents"),
    path("p/<slug:project>/alerts/", include(below)),
]
