"""Plotly figures as plain dictionaries, at a tenth of the cost of its own objects. `js/charts.js` draws them."""

from html import escape
from typing import Any

Figure = dict[str, Any]

LABEL_CHARS = 40


def label(text: str) -> str:
    """Someone's text, for a place where plotly would read markup and `%{...}` fields."""
    short = text if len(text) <= LABEL_CHARS else f"{text[: LABEL_CHARS - 1]}…"
    return escape(short, quote=False).replace("%", "&#37;")


def money_axis(highest_usd: float) -> Figure:
    return {"tickformat": "$,.0f" if highest_usd >= 5 else "$,.2f" if highest_usd >= 0.05 else "$,.5~f"}
