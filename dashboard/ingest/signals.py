from django.dispatch import Signal

trips_stored = Signal()
"""Sent with `project` and the new `trips`, inside the transaction that stores them. Keep receivers short."""
