from functools import cached_property

import msgspec
from django.db import models
from django.utils import timezone

from dashboard.accounts.models import Project
from dashboard.history.models import Agent
from dashboard.tuning.backtests.results import Progress


class BacktestJob(models.Model):
    """A backtest that is too long to wait for. Its progress is kept here, so a restart loses one slice at most."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="backtests")
    agent = models.ForeignKey(Agent, models.CASCADE, null=True, related_name="backtests")
    values = models.JSONField(help_text="The layer under test.")
    state = models.BinaryField()
    slices = models.IntegerField(default=0, help_text="How many are done.")
    done = models.BooleanField(default=False)
    restarts = models.IntegerField(default=0, help_text="Since it last got anywhere.")
    touched_at = models.DateTimeField(default=timezone.now)

    MOST_RESTARTS = 10

    def __str__(self) -> str:
        return f"backtest {self.pk}"

    @cached_property
    def progress(self) -> Progress:
        return msgspec.msgpack.decode(self.state, type=Progress)

    @property
    def failed(self) -> bool:
        return not self.done and self.restarts > self.MOST_RESTARTS
