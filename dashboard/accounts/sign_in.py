"""The sign-in form, which limits the rate of guesses."""

from datetime import timedelta
from typing import Any

from django.contrib.auth.forms import AuthenticationForm
from django.core.exceptions import ValidationError
from django.utils import timezone

from dashboard.accounts.models import SignInAttempt, digest_of

WINDOW = timedelta(minutes=10)
# One address is cut off well before the account is, so a single stranger cannot lock its owner out.
MOST_PER_ACCOUNT_AND_ADDRESS = 10
MOST_PER_ADDRESS = 50
MOST_PER_ACCOUNT = 100


class SignInForm(AuthenticationForm):
    """Past the limit it fails with the code `rate_limited`, without looking at the password."""

    def clean(self) -> dict[str, Any]:
        username = digest_of(self.cleaned_data.get("username", ""))
        address = self.request.META.get("REMOTE_ADDR", "")[:64] if self.request else ""
        SignInAttempt.objects.filter(time__lt=timezone.now() - WINDOW).delete()
        # Written before the count, so that parallel guesses see each other.
        attempt = SignInAttempt.objects.create(username=username, address=address)
        own = SignInAttempt.objects.filter(username=username, address=address)
        if (
            own.count() > MOST_PER_ACCOUNT_AND_ADDRESS
            or SignInAttempt.objects.filter(address=address).count() > MOST_PER_ADDRESS
            or SignInAttempt.objects.filter(username=username).count() > MOST_PER_ACCOUNT
        ):
            attempt.delete()
            raise ValidationError("Too many failed sign-ins. Try again in ten minutes.", code="rate_limited")
        cleaned = super().clean()
        if self.get_user() is not None:
            own.delete()
        return cleaned
