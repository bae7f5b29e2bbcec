"""A layer's history, and going back in it."""

from collections.abc import Sequence
from typing import NamedTuple

from django.shortcuts import get_object_or_404

from dashboard.control import config
from dashboard.control.models import ConfigVersion
from dashboard.tuning.changes import Change, changes_between
from dashboard.tuning.scope import Scope


class Revision(NamedTuple):
    version: ConfigVersion
    changes: list[Change]


def revisions(scope: Scope, versions: Sequence[ConfigVersion]) -> list[Revision]:
    """For consecutive versions, the newest first."""
    if not versions:
        return []
    earlier = [version.values for version in versions[1:]] + [scope.values_at(versions[-1].number - 1)]
    return [
        Revision(version, changes_between(before, version.values))
        for version, before in zip(versions, earlier, strict=True)
    ]


def version_or_404(scope: Scope, number: int | None) -> ConfigVersion:
    """Version 0 is the layer before its first edit, so that even that can be undone."""
    return ConfigVersion(number=0) if number == 0 else get_object_or_404(scope.versions(), number=number)


def roll_back(scope: Scope, version: ConfigVersion, author: object, based_on: int | None) -> ConfigVersion:
    """Saves its values as a new version. Raises `EditConflict`."""
    note = f"Roll back to version {version.number}"
    return config.save(scope.project, scope.agent, version.values, author=author, note=note, based_on=based_on)
