from django.contrib.sessions.backends.db import SessionStore

from dashboard.periodic import periodic


@periodic(86_400)
def forget_expired_sign_ins() -> None:
    SessionStore.clear_expired()
