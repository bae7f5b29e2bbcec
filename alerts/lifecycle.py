"""The states of an incident. Evaluation and the preview both step through them here."""

from alerts.models import Incident, Rule

State = Incident.State


def next_state(rule: Rule, state: str | None, lasted_s: float, value: float) -> str | None:
    """The state that follows one that has lasted so long. None means that there is no incident."""
    if state in (None, State.PENDING):
        if value <= rule.level(firing=False):
            return None
        return State.FIRING if (lasted_s if state else 0) >= rule.for_s else State.PENDING
    if value > rule.level(firing=True):
        return State.FIRING
    return State.RESOLVED if (lasted_s if state == State.RECOVERING else 0) >= rule.keep_firing_s else State.RECOVERING
