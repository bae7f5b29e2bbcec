"""The one engine. It is pure: no clock, I/O, prices, threads or randomness, and its state is bounded.

`assess` reads a step's text and gives it scores. `breaker` judges the scores by the config.
"""
