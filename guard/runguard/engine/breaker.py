"""The rules and the circuit: events and a config in, verdicts out. A backtest runs this alone."""

from collections.abc import Iterable

from msgspec import Struct, field
from msgspec.structs import replace

from runguard.config import Layers, Policy
from runguard.engine.circuit import Circuit
from runguard.engine.events import Attempt, Command, Event, Reading, Reconciled, Repriced
from runguard.engine.evidence import Evidence
from runguard.engine.rules.caps import check_caps
from runguard.engine.rules.history_drift import HistoryDrift
from runguard.engine.rules.pause import AGENT_PAUSED, SESSION_STOPPED
from runguard.engine.steps import StepType
from runguard.engine.totals import Totals
from runguard.engine.verdicts import Action, Finding, Verdict
from runguard.reasons import Reason

QUIET_STEPS = 12
"""A finding that has been absent for this many steps is news again."""
SEVERITY: dict[Action, int] = {"log": 0, "steer": 1, "stop": 2}


class Breaker(Struct):
    steps: int = 0
    totals: Totals = field(default_factory=Totals)
    costs: HistoryDrift = field(default_factory=HistoryDrift)
    evidence: Evidence = field(default_factory=Evidence)
    circuit: Circuit = field(default_factory=Circuit)
    tripped_on: StepType | None = None
    capped: Attempt | None = None
    """The attempt that a cap or a pause refused. The circuit stays open for as long as that would be."""
    stopped_by_operator: bool = False
    closing_made: bool = False
    reported: dict[str, int] = {}
    """When each finding was last seen, so that one episode is one verdict."""

    def apply(self, event: Event, policy: Policy) -> Verdict | None:
        """Take in one event. The result is the new trip, if it caused one."""
        if type(event) is Reading:
            return self._observe(event, policy)
        if type(event) is Attempt:
            verdict = None if event.withdrawn else self._admit(event, policy)
            if event.withdrawn or self.refusal(policy) is None or self._may_close(event):
                self.totals.start(event)
            return verdict
        if isinstance(event, Command):
            self._obey(event)
        elif isinstance(event, Repriced):
            self.totals.charge(event.cost_usd)
            self._note_cost(event.index, event.cost_usd)
        elif isinstance(event, Reconciled):
            self.totals.cost_usd = max(self.totals.cost_usd, event.cost_usd)
        return None

    def refusal(self, policy: Policy) -> Verdict | None:
        """The trip for which calls are being refused."""
        trip = self.circuit.trip
        if trip is None or self.circuit.state != "open" or trip.shadow:
            return None
        return trip if _enforced(trip, policy) and self._action(trip, policy) == "stop" else None

    def owes_closing(self) -> bool:
        """May the stopped run still make its one last model call? Not when a person stopped it."""
        trip = self.circuit.trip
        return trip is not None and trip.reason != Reason.PAUSED and not self.closing_made

    def _obey(self, command: Command) -> None:
        if command.do == "reset":  # money stays spent, and an operator's stop stays in force
            self.totals, self.costs = Totals(cost_usd=self.totals.cost_usd), HistoryDrift()
        else:
            self.stopped_by_operator = command.do == "stop"
        if command.do != "stop":
            self._forgive()

    def _may_close(self, attempt: Attempt) -> bool:
        allowed = attempt.closing and self.owes_closing()
        self.closing_made |= allowed
        return allowed

    def _admit(self, attempt: Attempt, policy: Policy) -> Verdict | None:
        if self.capped is None:
            self.circuit.wait_until(attempt.at)
        elif not self._still_capped(self.capped, attempt, policy):
            self.capped = None
            self.circuit.close()
        findings = self._limits(attempt, policy)
        verdict = self._decide(findings, self.steps, policy) if findings else None
        if verdict is not None and verdict.action == "stop":
            self._open(verdict, attempt, policy)
            # Depth, and a sub-agent's own cap, lapse like a loop: each is met again if that agent goes on.
            as_session = replace(attempt, within=[])
            if verdict.reason != Reason.DEPTH_EXCEEDED and self._still_capped(as_session, as_session, policy):
                self.capped = as_session
        return verdict

    def _limits(self, attempt: Attempt, policy: Policy) -> list[Finding]:
        findings = [AGENT_PAUSED] if policy.layers.paused else []
        if self.stopped_by_operator:
            findings.append(SESSION_STOPPED)
        config = policy.config
        if config.mode == "off":
            return findings
        findings += self._caps(attempt, self.totals, policy)
        if config.cost_drift_ratio is not None and attempt.type == "model":
            findings += self.costs.check(config.cost_drift_ratio)
        for own in attempt.within:
            crossed = self._caps(attempt, own.used, Policy.of(Layers(session=own.caps)))
            findings += [finding for finding in crossed if finding.field in own.caps]
        return findings

    def _caps(self, attempt: Attempt, used: Totals, policy: Policy) -> list[Finding]:
        findings = check_caps(attempt, used, policy.config)
        if attempt.type == "handoff":
            findings += self.evidence.teams.admit(attempt, policy)
        return findings

    def _still_capped(self, refused: Attempt, attempt: Attempt, policy: Policy) -> bool:
        if attempt.type != refused.type or attempt.within:
            attempt = replace(refused, spent_today_usd=attempt.spent_today_usd)
        trip = self.circuit.trip
        return trip is not None and any(finding.field == trip.field for finding in self._limits(attempt, policy))

    def _observe(self, reading: Reading, policy: Policy) -> Verdict | None:
        self.steps = reading.index + 1
        self.totals.finish(reading)
        if reading.type == "model":
            self._note_cost(reading.index, reading.cost_usd)
        elif reading.type == "user" and not policy.config.across_turns:
            self._forgive()
        if policy.config.mode == "off":
            return None
        findings = self.evidence.observe(reading, policy)
        if self.circuit.state == "half_open":
            findings = self._probe(reading, findings, policy)
        verdict = self._decide(findings, reading.index, policy) if findings else None
        if verdict is not None and verdict.action == "stop":
            self._open(verdict, reading, policy)
        return verdict

    def _probe(self, reading: Reading, findings: list[Finding], policy: Policy) -> list[Finding]:
        """Half open: a tool call, or a step of the type that tripped, shows whether the loop is over."""
        trip = self.circuit.trip
        if trip is None or reading.type not in ("tool", self.tripped_on):
            return findings
        if reading.ok and not reading.fruitless and all(finding.reason != trip.reason for finding in findings):
            self._forgive()
            return []
        if reading.type == "tool" and ((tool := policy.tool(reading.name)).exempt or (tool.polling and reading.ok)):
            return findings  # it may repeat itself, so it shows nothing
        return [replace(trip, detail="The probe after the wait brought nothing new.", steps=[reading.index])]

    def _decide(self, findings: Iterable[Finding], step: int, policy: Policy) -> Verdict | None:
        """The gravest finding that is news, with the action that the config gives it."""
        verdicts = []
        for finding in findings:
            action = self._action(finding, policy)
            if action is not None and self._is_news(finding, action, step, policy):
                verdicts.append(Verdict.of(finding, action, step, shadow=not _enforced(finding, policy)))
        return max(verdicts, key=lambda verdict: (not verdict.shadow, SEVERITY[verdict.action]), default=None)

    def _action(self, finding: Finding, policy: Policy) -> Action | None:
        if finding.reason == Reason.PAUSED:
            return "stop"
        response = policy.response(finding.reason, finding.field, finding.value)
        if response == "off":
            return None
        return finding.action if response == "escalate" else response

    def _is_news(self, finding: Finding, action: Action, step: int, policy: Policy) -> bool:
        if self.circuit.state == "open":
            if self.refusal(policy) is not None:
                return False
            # Open only in shadow, so the run goes on. A finding that may really act must still be able to.
            if not _enforced(finding, policy):
                return False
        if action == "stop":
            return True
        key = f"{finding.reason} {finding.action}"
        last_seen, self.reported[key] = self.reported.get(key), step
        return last_seen is None or step - last_seen > QUIET_STEPS

    def _open(self, trip: Verdict, event: Attempt | Reading, policy: Policy) -> None:
        self.circuit.open(trip, event.at, policy.config)
        self.tripped_on, self.capped, self.closing_made = event.type, None, False

    def _forgive(self) -> None:
        """Forget the evidence of a loop, and let a loop-tripped session try again. A cap still holds."""
        self.evidence = Evidence()
        self.reported.clear()
        if self.capped is None:
            self.circuit.close()

    def _note_cost(self, index: int, usd: float) -> None:
        if usd:
            self.costs.charge(index, usd)


def _enforced(finding: Finding, policy: Policy) -> bool:
    """A person's stop acts in every mode."""
    return finding.reason == Reason.PAUSED or policy.enforces(finding.field)
