"""Drives the engine as the SDK does, on a clock of the test's own."""

from runguard.config import Layers, check
from runguard.engine.events import Attempt
from runguard.engine.steps import Step
from runguard.pricing import price_list
from runguard.recorder import Recorder, SessionState


class Recording:
    def __init__(self, layers=None, **fields):
        price_list.wait(None)
        self.entries = []
        self.at = 0.0
        layers = layers or Layers(code=check(fields))
        self.recorder = Recorder(SessionState(started=0), layers, self.entries.append, 0)

    def admit(self, kind, **details):
        return self.recorder.admit(Attempt(type=kind, at=self.at, **details), self.at)

    def observe(self, kind, **details):
        return self.recorder.observe(Step(type=kind, at=self.at, **details), self.at)

    def run(self, kind, **details):
        """Run a step unless it is refused. Gives the trip that refused it."""
        trip = self.admit(kind, name=details.get("name", ""), depth=details.get("depth", 0))
        if trip is None:
            self.observe(kind, **details)
        return trip

    def search(self, query="refund policy", result="No documents matched."):
        return self.run("tool", name="search", args={"query": query}, result=result)

    def loop(self):
        """Repeat one call until a stop is recorded."""
        before = len(self.stops)
        for _ in range(30):
            self.search()
            if len(self.stops) > before:
                return self.stops[-1]
        raise AssertionError("the loop was never stopped")

    @property
    def verdicts(self):
        return [entry.verdict for entry in self.entries if entry.verdict]

    @property
    def stops(self):
        return [verdict for verdict in self.verdicts if verdict.action == "stop"]

    @property
    def circuit(self):
        return self.recorder.state.breaker.circuit.state
