"""What a guarded program calls."""
