"""Rules read scores and the config, and report findings. They never see text."""
