"""One schema for the configuration, and the layers that fill it."""

from runguard.config.layers import Layers
from runguard.config.policy import Policy
from runguard.config.schema import SETTINGS, BreakerConfig, check
from runguard.config.setting import ConfigError, Setting

__all__ = ["SETTINGS", "BreakerConfig", "ConfigError", "Layers", "Policy", "Setting", "check"]
