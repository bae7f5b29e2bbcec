"""The overview's two charts. Each bar links to the rows that it counts."""

from collections.abc import Callable, Sequence
from typing import NamedTuple
from urllib.parse import urlencode

from django.utils import timezone
from django.utils.dateformat import format as format_date

from dashboard.pages import formats
from dashboard.pages.charts import Figure, label, money_axis
from dashboard.pages.links import Links
from dashboard.pages.queries.overview import Overview
from dashboard.pages.queries.periods import DAY, HOUR, MINUTE, Period
from runguard.reasons import Reason

ANY_TIME = {"range": "", "since": "", "until": ""}
MOST_TICKS = 7
TICK_SPACINGS = [MINUTE * n for n in (1, 10, 30)] + [HOUR * n for n in (1, 2, 4, 12, 24, 48, 72, 168, 336)]


class Key(NamedTuple):
    """An entry of a legend, which is HTML so that the keyboard reaches what the bars link to."""

    name: str
    total: float
    link: str


class Chart(NamedTuple):
    figure: Figure
    legend: list[Key]


def trips_by_reason(overview: Overview) -> Chart:
    bars, links = _Bars(overview.period), Links(overview.project, **overview.filters.parameters)
    traces, totals = [], dict.fromkeys(Reason, 0)
    for (reason, shadow), counts in sorted(overview.trips_over_time.items(), key=_enforced_first):
        colour = f"var(--reason-{reason})"
        hatched = {"shape": "/", "size": 5, "solidity": 0.4, "fgcolor": colour, "bgcolor": "var(--surface)"}
        marker = {"color": colour} | ({"pattern": hatched} if shadow else {})
        name = formats.reason_label(reason) + (" (shadow)" if shadow else "")
        rows = links.trips(reason=reason, shadow=str(shadow).lower(), **ANY_TIME)
        traces.append(bars.trace(name, counts, marker, formats.number, rows))
        totals[Reason(reason)] += sum(counts)
    legend = [Key(reason, total, links.trips(reason=reason)) for reason, total in totals.items() if total]
    tallest = max(map(sum, zip(*overview.trips_over_time.values(), strict=True)), default=0)
    figure = bars.figure(traces, {"dtick": 1} if tallest < 5 else {})
    return Chart(figure, sorted(legend, key=lambda key: -key.total))


def spend_by_agent(overview: Overview) -> Chart:
    bars = _Bars(overview.period)
    links = Links(overview.project, **overview.filters.parameters, active="true", sort="cost")
    traces, legend = [], []
    for place, (agent, spend) in enumerate(overview.spend_over_time.items(), 1):
        name = "All others" if agent is None else agent
        marker = {"color": f"var(--series-{'other' if agent is None else place})"}
        traces.append(bars.trace(name, spend, marker, formats.money, links.sessions(agent=agent, **ANY_TIME)))
        legend.append(Key(name, sum(spend), links.sessions(agent=agent)))
    tallest = max(map(sum, zip(*overview.spend_over_time.values(), strict=True)), default=0)
    return Chart(bars.figure(traces, money_axis(tallest)), legend)


def _enforced_first(item: tuple[tuple[str, bool], list[int]]) -> tuple[bool, int]:
    (reason, shadow), _ = item
    return shadow, list(Reason).index(Reason(reason))


class _Bars:
    """Bars are numbered, not dated: plotly has no time zones, and would stack the hour that a clock repeats."""

    def __init__(self, period: Period) -> None:
        self._period = period
        self._times = [urlencode(bar.parameters, safe=":") for bar in period.bars]
        self._titles = [f"{formats.moment(bar.start)} – {formats.moment(bar.end)}" for bar in period.bars]

    def trace(
        self,
        name: str,
        values: Sequence[float],
        marker: Figure,
        describe: Callable[[float], str],
        link: str,
    ) -> Figure:
        """`link` leads to its rows at any time, and has a query already."""
        places = [place for place, value in enumerate(values) if value]
        return {
            "type": "bar",
            "x": places,
            "y": [values[place] for place in places],
            "width": 0.8,
            "marker": marker | {"line": {"width": 0}},
            "customdata": [[f"{link}&{self._times[place]}"] for place in places],
            "hovertext": [
                f"{label(name)}: {label(describe(values[place]))}<br>{self._titles[place]}" for place in places
            ],
            "hoverinfo": "text",
        }

    def figure(self, traces: list[Figure], yaxis: Figure) -> Figure:
        ticks = self._ticks()
        xaxis = {"range": [-0.6, len(self._times) - 0.4], "tickvals": list(ticks), "ticktext": list(ticks.values())}
        return {"data": traces, "layout": {"barmode": "stack", "xaxis": xaxis | {"tickangle": 0}, "yaxis": yaxis}}

    def _ticks(self) -> dict[int, str]:
        """Evenly spaced, through a midnight or else a full hour. The first bar is partial, so it gets none."""
        starts = [timezone.localtime(edge) for edge in self._period.edges[:-1]]
        width = self._period.bar_width
        spacings = (spacing // width for spacing in TICK_SPACINGS if spacing >= width and not spacing % width)
        every = next((bars for bars in spacings if len(starts) / bars <= MOST_TICKS), len(starts) // MOST_TICKS + 1)
        anchor = min(range(len(starts)), key=lambda place: (starts[place].minute, starts[place].hour))
        places = [place for place in range(len(starts) > 1, len(starts)) if (place - anchor) % every == 0]
        dated = width >= DAY
        return {
            place: format_date(
                starts[place], "M j" if dated or not starts[place].hour + starts[place].minute else "H:i"
            )
            for place in places
        }
