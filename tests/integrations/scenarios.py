"""The runs that the tests play, and what RunGuard should make of them."""

import pytest

import runguard
from tests.integrations.scripted_model import Reply, calling, forever

STEERED_CALL, LAST_CALL = 5, 6
"""The fourth fruitless tool call steers the model call after it, and the sixth stops the run."""
FACTS = {"order": "Order 7 left Leeds on Monday.", "parcel": "The courier expects to deliver it by noon tomorrow."}
HEALTHY = [calling(query="order"), calling(query="parcel"), Reply("It comes tomorrow.")]
HEALTHY_STEPS = ["user", "model", "tool", "model", "tool", "model"]
LOOP = forever(calling(query="refund policy"))

every_form = pytest.mark.parametrize("form", ["hooked", "explicit"])


def search(query: str) -> str:
    """Search the records."""
    return FACTS.get(query, "No results.")


def trips():
    return pytest.raises(runguard.BreakerTripped)


def is_explicit(form):
    """Install the hooks for the other form."""
    if form == "hooked":
        runguard.install("support")
    return form == "explicit"
