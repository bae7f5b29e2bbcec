"""Hooks for agent frameworks and model clients."""


def hook() -> None:
    """Hook the frameworks in use, now or when they are imported."""


def unhook() -> None:
    """Restore them."""
