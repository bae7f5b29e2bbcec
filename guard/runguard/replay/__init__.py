"""`runguard replay`: recorded runs through the engine."""
