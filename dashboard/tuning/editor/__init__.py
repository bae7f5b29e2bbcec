"""The config form, derived from `runguard.config.SETTINGS`."""
