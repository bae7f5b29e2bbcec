"""The outbox: messages are queued with the change that caused them, and sent at least once, in order."""
