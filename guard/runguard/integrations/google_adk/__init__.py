"""Google's Agent Development Kit, through a plugin."""

from runguard.integrations.google_adk.plugin import RunGuardPlugin
from runguard.integrations.google_adk.runners import guarded, hook

__all__ = ["RunGuardPlugin", "guarded", "hook"]
