"""The alert pages."""
