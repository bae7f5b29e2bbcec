"""What `runguard replay` prints."""

import json
from collections import Counter

from runguard.replay.judge import Outcome
from runguard.values import name_of


def json_line(outcome: Outcome) -> str:
    verdicts = [{"step": v.step, "action": v.action, "reason": v.reason} for v in outcome.verdicts]
    return json.dumps({"id": outcome.run.id, "verdicts": verdicts})


class Report:
    """For people: each run that tripped, then totals."""

    def __init__(self) -> None:
        self._runs: Counter[str] = Counter()
        self._steps: Counter[str] = Counter()
        self._reasons: dict[str, Counter[str]] = {}
        self._spared = 0

    def add(self, outcome: Outcome) -> str | None:
        """The lines for this run, if it tripped."""
        run, verdicts = outcome.run, outcome.verdicts
        actions = {verdict.action for verdict in verdicts}
        gravest = next((action for action in ("stop", "steer", "log") if action in actions), "none")
        self._runs[gravest] += 1
        self._steps.update(step.type for step in run.steps)
        for reason, action in {(verdict.reason, verdict.action) for verdict in verdicts}:
            self._reasons.setdefault(reason, Counter())[action] += 1
        if gravest == "stop":
            self._spared += sum(step.type == "model" for step in run.steps[verdicts[-1].step + 1 :])
        if not verdicts:
            return None
        lines = [f"{name_of(run.id)}  ({_counted(len(run.steps), 'step')})"]
        lines += (f"  step {v.step:<4} {v.action:<6} {v.reason}: {v.detail}" for v in verdicts)
        return "\n".join(map(_printable, lines)) + "\n"

    def summary(self) -> str:
        runs, steps = self._runs, self._steps
        kinds = ", ".join(f"{steps[kind]:,} {kind}" for kind in ("user", "model", "tool", "handoff") if steps[kind])
        lines = [f"{_counted(runs.total(), 'run')}, {_counted(steps.total(), 'step')}" + (kinds and f" ({kinds})")]
        if not self._reasons:
            return f"{lines[0]}\nNothing tripped." if runs else lines[0]
        for action, label in (
            ("stop", "stopped"),
            ("steer", "only steered"),
            ("log", "only logged"),
            ("none", "left alone"),
        ):
            if runs[action]:
                lines.append(f"  {runs[action]:>7,}  {runs[action] / runs.total():>6.1%}  {label}")
        if self._spared:
            lines.append(f"The stopped runs went on for {_counted(self._spared, 'more model call')}.")
        lines += ["", f"{'Runs by reason':<24}{'steered':>9}{'stopped':>9}"]
        for reason, count in sorted(self._reasons.items(), key=lambda item: (-item[1].total(), item[0])):
            lines.append(f"  {reason:<22}{count['steer']:>9,}{count['stop']:>9,}")
        return "\n".join(lines)


def _counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _printable(line: str) -> str:
    """Ids and tool names come from the file, and must not drive the terminal."""
    return "".join(character if character.isprintable() else "\ufffd" for character in line)
