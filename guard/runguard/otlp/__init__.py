"""Reads OpenTelemetry traces as sessions of steps. `/v1/traces` and `runguard replay` share it."""
