"""Agents and their config: the editor, the backtest and suggestions."""
