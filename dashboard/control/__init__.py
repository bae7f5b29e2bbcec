"""What operators decide, and how it reaches running agents."""
