"""A session's charts, by step. A long session is drawn as the most telling step of each stretch."""

from collections.abc import Callable, Sequence

from dashboard.pages import formats
from dashboard.pages.charts import Figure, label, money_axis
from dashboard.pages.queries.timeline import Row

MOST_POINTS = 240

StepLink = Callable[[int], str]


def scores(rows: Sequence[Row], threshold: Callable[[Row], float], marked: list[int], link: StepLink) -> Figure | None:
    scored = [row for row in rows if row.reading.tool or row.reading.talk]
    if any(row.reading.tool for row in scored):  # a model's remarks between its tool calls would only blur them
        scored = [row for row in scored if row.reading.type != "model" or row.number in marked]
    if not scored:
        return None
    shown = _thinned(scored, lambda row: (row.reading.fruitless, row.reading.similarity))
    traces = [
        _line("Threshold", shown, [threshold(row) for row in shown], "var(--muted)", link, dashed=True),
        _line("Similarity", shown, [row.reading.similarity for row in shown], "var(--series-1)", link),
        _line("Novelty", shown, [row.reading.novelty for row in shown], "var(--series-2)", link),
    ]
    return _figure(traces, rows, marked, {"range": [-0.06, 1.06], "dtick": 0.5})


def cost(rows: Sequence[Row], budget_usd: float | None, marked: list[int], link: StepLink) -> Figure | None:
    if not rows or not rows[-1].spent_usd:
        return None
    shown = _thinned(rows, lambda row: row.number)
    spent = _line("Spent", shown, [row.spent_usd for row in shown], "var(--series-1)", link, describe=formats.money)
    traces = [spent | {"mode": "lines" if len(shown) > 1 else "markers", "line": spent["line"] | {"shape": "hv"}}]
    if budget_usd is not None:
        limit = [budget_usd] * len(shown)
        traces.append(_line("Budget", shown, limit, "var(--danger)", link, dashed=True, describe=formats.money))
    return _figure(traces, rows, marked, money_axis(max(rows[-1].spent_usd, budget_usd or 0)))


def tokens(rows: Sequence[Row], marked: list[int], link: StepLink) -> Figure | None:
    calls = [row for row in rows if row.reading.input_tokens or row.reading.output_tokens]
    if not calls:
        return None
    shown = _thinned(calls, lambda row: row.reading.input_tokens)
    traces = [
        _line("Input", shown, [row.reading.input_tokens for row in shown], "var(--series-1)", link),
        _line("Output", shown, [row.reading.output_tokens for row in shown], "var(--series-2)", link),
    ]
    return _figure(traces, rows, marked, {"tickformat": "~s"})


def _thinned(rows: Sequence[Row], weight: Callable[[Row], object]) -> Sequence[Row]:
    size = -(-len(rows) // MOST_POINTS)
    return [max(rows[at : at + size], key=weight) for at in range(0, len(rows), size)]  # type: ignore[arg-type]


def _line(
    name: str,
    rows: Sequence[Row],
    values: Sequence[float | None],
    colour: str,
    link: StepLink,
    *,
    dashed: bool = False,
    describe: Callable[[float | None], str] = formats.number,
) -> Figure:
    return {
        "type": "scatter",
        "mode": "lines" if dashed or len(rows) > 60 else "lines+markers",
        "x": [row.number for row in rows],
        "y": values,
        "line": {"color": colour, "width": 1.5} | ({"dash": "dot", "shape": "hvh"} if dashed else {}),
        "marker": {"size": 4},
        "customdata": [[link(row.number)] for row in rows],
        "hovertext": [f"{name}: {label(describe(value))}" for value in values],
        "hoverinfo": "text",
    }


def _figure(traces: list[Figure], rows: Sequence[Row], marked: list[int], yaxis: Figure) -> Figure:
    stretch = {"type": "rect", "yref": "paper", "y0": 0, "y1": 1, "layer": "below", "line": {"width": 0}}
    shapes = (
        [stretch | {"x0": marked[0] - 0.5, "x1": marked[-1] + 0.5, "fillcolor": "var(--danger-soft)"}] if marked else []
    )
    xaxis = {"range": [-0.5, len(rows) - 0.5], "tickformat": ",d", "nticks": min(len(rows), 7)}
    xaxis |= {"unifiedhovertitle": {"text": "Step %{x}"}}
    return {"data": traces, "layout": {"xaxis": xaxis, "yaxis": yaxis, "shapes": shapes, "hovermode": "x unified"}}
