"""Takes in what agents report."""
