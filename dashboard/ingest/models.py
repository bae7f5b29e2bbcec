from django.db import models

from dashboard.accounts.models import Project
from runguard.values import NAME_CHARS


class Writer(models.Model):
    """Which of one process's batches are stored."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    name = models.CharField(max_length=NAME_CHARS)
    received = models.JSONField(default=list, help_text="Ranges of sequence numbers, as [first, last], in order.")
    seen_at = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "name"], name="one_writer_per_name")]

    def __str__(self) -> str:
        return self.name
