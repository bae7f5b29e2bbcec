"""A project's settings: members, credentials, retention and the audit log."""
