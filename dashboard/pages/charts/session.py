"""A session's charts, by step. A long session is drawn as the most telling step of each stretch."""

from collections.abc import Callable, Sequence
from operator import attrgetter

from dashboard.pages import formats
from dashboard.pages.charts import Figure, label, money_axis
from dashboard.pages.queries.timeline import Row

MOST_POINTS = 150
MOST_MARKERS = 40


class StepCharts:
    """`marked` are the numbers of a trip's evidence, which is shaded in the colour of its `reason`."""

    def __init__(self, rows: Sequence[Row], marked: list[int], reason: str, address: str) -> None:
        self._rows, self._marked, self._reason, self._address = rows, marked, reason, address

    def scores(self, threshold: Callable[[Row], float]) -> Figure | None:
        scored = [row for row in self._rows if row.reading.tool or (row.reading.talk and row.reading.type != "user")]
        # One line through different types of step would zigzag, so keep to those that the trip is about.
        types = {self._rows[number].reading.type for number in self._marked} or {"tool"}
        scored = [row for row in scored if row.reading.type in types] or scored
        if not scored:
            return None
        shown = _thinned(scored, _repetition)
        traces = [
            self._line("Threshold", shown, threshold, "muted") | _limit("muted"),
            self._line("Similarity", shown, lambda row: row.reading.similarity, "series-1"),
            self._line("Novelty", shown, lambda row: row.reading.novelty, "series-2"),
        ]
        return self._figure(traces, {"range": [-0.06, 1.06], "dtick": 0.5})

    def cost(self, budget_usd: float | None) -> Figure | None:
        if not self._rows or not self._rows[-1].spent_usd:
            return None
        shown = _thinned(self._rows, attrgetter("number"))
        traces = [self._line("Spent", shown, lambda row: row.spent_usd, "series-1", formats.money)]
        if budget_usd is not None:
            traces.append(self._line("Budget", shown, lambda _: budget_usd, "danger", formats.money) | _limit("danger"))
        return self._figure(traces, money_axis(max(self._rows[-1].spent_usd, budget_usd or 0)))

    def tokens(self) -> Figure | None:
        calls = [row for row in self._rows if row.reading.input_tokens or row.reading.output_tokens]
        if not calls:
            return None
        shown = _thinned(calls, attrgetter("reading.input_tokens"))
        traces = [
            self._line("Input", shown, lambda row: row.reading.input_tokens, "series-1"),
            self._line("Output", shown, lambda row: row.reading.output_tokens, "series-2"),
        ]
        return self._figure(traces, {"tickformat": "~s"})

    def _line(
        self,
        name: str,
        rows: Sequence[Row],
        value_of: Callable[[Row], float | None],
        colour: str,
        describe: Callable[[float | None], str] = formats.number,
    ) -> Figure:
        values = [value_of(row) for row in rows]
        return {
            "type": "scatter",
            "mode": "lines" if len(rows) > MOST_MARKERS else "lines+markers",
            "x": [row.number for row in rows],
            "y": values,
            "line": {"color": f"var(--{colour})", "width": 1.5},
            "marker": {"size": 4},
            "customdata": [[f"{self._address}{row.number}#step-{row.number}"] for row in rows],
            "hovertext": [f"{name}: {label(describe(value))}" for value in values],
            "hoverinfo": "text",
        }

    def _figure(self, traces: list[Figure], yaxis: Figure) -> Figure:
        count = len(self._rows)
        xaxis = {"range": [-0.5, count - 0.5], "tickformat": ",d", "nticks": min(count, 7)}
        layout = {
            "xaxis": xaxis | {"unifiedhovertitle": {"text": "Step %{x}"}},
            "yaxis": yaxis,
            "shapes": [self._stretch()] if self._marked else [],
            "hovermode": "x unified",
        }
        return {"data": traces, "layout": layout}

    def _stretch(self) -> Figure:
        colour = f"var(--reason-{self._reason})"
        place = {"x0": self._marked[0] - 0.5, "x1": self._marked[-1] + 0.5, "yref": "paper", "y0": 0, "y1": 1}
        # The outline keeps a short stretch of a long session visible.
        return place | {"layer": "below", "opacity": 0.13, "fillcolor": colour, "line": {"color": colour}}


def _repetition(row: Row) -> float:
    scores = row.reading.tool or row.reading.talk
    return scores.fruitless + scores.similarity if scores else 0


def _limit(colour: str) -> Figure:
    return {"mode": "lines", "line": {"color": f"var(--{colour})", "width": 1.5, "dash": "dot", "shape": "hvh"}}


def _thinned(rows: Sequence[Row], weight: Callable[[Row], float]) -> Sequence[Row]:
    size = -(-len(rows) // MOST_POINTS)
    return [max(rows[at : at + size], key=weight) for at in range(0, len(rows), size)]
