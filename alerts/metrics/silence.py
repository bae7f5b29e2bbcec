"""An agent that has stopped sending steps."""

from datetime import datetime, timedelta
from itertools import pairwise

from django.db.models import Max

from alerts.metrics import metric
from alerts.metrics.metric import Evidence, History, Metric, Part, Reading, Survey, Timeline
from alerts.metrics.spend import rolled_up
from alerts.models import Group, Incident, Rule
from dashboard.control.instances import connected
from dashboard.control.models import ConfigVersion
from dashboard.history.rollups import HOUR, MINUTE, QUARTER
from dashboard.pages.formats import duration


class Silent(Metric):
    """Its value is the seconds since the agent's last step, and its threshold is the window."""

    options = ("window_s",)

    def since(self, rule: Rule, now: datetime) -> datetime:
        """Agents that had long been silent when the rule was made are retired, not broken."""
        return rule.counts_from - timedelta(seconds=rule.window_s)

    def read(self, rule: Rule, survey: Survey, since: datetime) -> dict[Group, Reading]:
        heard = survey.once(_last_heard)
        if rule.agent:  # it is expected, even if it never came
            at = heard.get(rule.agent, rule.counts_from)
            heard = {rule.agent: at and max(at, self.since(rule, survey.now))}
        silent = (Part(agent, (survey.now - at).total_seconds()) for agent, at in heard.items() if at and at >= since)
        return metric.summed(rule, silent)

    def history(self, rule: Rule, start: datetime, end: datetime) -> History:
        width = MINUTE if rule.window_s < HOUR else QUARTER
        start, active = rolled_up(rule, start, end, width, "steps")
        timelines = {}
        for group, samples in active.items():
            timeline: Timeline = []
            for before, after in pairwise([*(time for time, _ in samples), end.timestamp()]):
                if (gap := after - before - width) > rule.window_s:
                    timeline += [(before + width + rule.window_s, gap), (after, 0)]
            timelines[group] = timeline
        return History(start, timelines)

    def show(self, value: float) -> str:
        return duration(value)

    def condition(self, rule: Rule) -> str:
        return f"No step for {metric.window(rule)}"

    def summary(self, rule: Rule, reading: Reading) -> str:
        return f"{reading.parts[0].agent} has sent no step for {duration(reading.value)}."

    def evidence(self, incident: Incident, until: datetime) -> Evidence:
        agent = incident.project.agents.filter(name=incident.agent).first()
        if agent is None:
            return Evidence({"Agent": incident.agent, "Last step": "never"})
        facts = {
            "Agent": agent.name,
            "Last step": f"{agent.last_step_at:%Y-%m-%d %H:%M} UTC" if agent.last_step_at else "never",
            "Connected processes": str(connected(agent).count()),
        }
        return Evidence(facts, session=agent.sessions.order_by("-started_at").first())


def _last_heard(survey: Survey) -> dict[str, datetime | None]:
    """None for a paused agent, which is meant to be silent: its silence begins when it is resumed."""
    heard = {pk: agent.last_step_at or agent.created_at for pk, agent in survey.agents.items() if not agent.paused}
    resumptions = survey.project.config_versions.filter(kind=ConfigVersion.Kind.RESUME).order_by()
    for pk, at in resumptions.values_list("agent").annotate(Max("created_at")):
        if pk in heard:
            heard[pk] = max(heard[pk], at)
    return {agent.name: heard.get(pk) for pk, agent in survey.agents.items()}
