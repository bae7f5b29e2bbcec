"""RunGuard: a circuit breaker for LLM agents. It stops the runaway and leaves the healthy run alone."""

from runguard.config import BreakerConfig, ConfigError
from runguard.sdk.context import current_session
from runguard.sdk.decorators import guard, tool
from runguard.sdk.errors import BreakerTripped
from runguard.sdk.lifecycle import flush, install, uninstall
from runguard.sdk.scopes import session
from runguard.sdk.sessions import Session
from runguard.version import VERSION as __version__

__all__ = [
    "BreakerConfig",
    "BreakerTripped",
    "ConfigError",
    "Session",
    "__version__",
    "current_session",
    "flush",
    "guard",
    "install",
    "session",
    "tool",
    "uninstall",
]
