"""The OpenAI Agents SDK, through its runner, run hooks and model input filter."""

from runguard.integrations.openai_agents.runner import GuardedRunner, hook

__all__ = ["GuardedRunner", "hook"]
