"""An operator, or an alert rule, stopped the agent or the session."""

from runguard.engine.verdicts import Finding
from runguard.reasons import Reason

AGENT_PAUSED = Finding(reason=Reason.PAUSED, action="stop", detail="The agent is paused.", field="agent_paused")
SESSION_STOPPED = Finding(
    reason=Reason.PAUSED, action="stop", detail="An operator stopped this session.", field="session_stopped"
)
