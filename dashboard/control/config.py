"""The versioned config of an agent or, where `agent` is None, of a project's defaults."""

from collections.abc import Mapping, Sequence
from typing import Any

import msgspec
from django.db.models import Max, OuterRef, Subquery

from dashboard.accounts.audit import audit
from dashboard.accounts.models import Project
from dashboard.control.hub import hub
from dashboard.control.instances import holds_nul
from dashboard.control.models import ConfigVersion, Instance
from dashboard.control.snapshots import snapshots
from dashboard.database import writing
from dashboard.history.agents import lock_agents
from dashboard.history.models import Agent
from runguard.config import SETTINGS, ConfigError, Layers, check
from runguard.config.layers import understood
from runguard.values import storable

NOTE_CHARS = 500


class EditConflict(Exception):
    """Someone else saved while this edit was being made."""

    def __init__(self, theirs: ConfigVersion) -> None:
        super().__init__(f"{theirs.author} saved version {theirs.number} while you were editing. Nothing was changed.")
        self.theirs = theirs


def current(project: Project, agent: Agent | None = None) -> ConfigVersion:
    """The layer's latest version: before the first, an unsaved one with number 0 and no values."""
    latest = ConfigVersion.objects.filter(project=project, agent=agent).first()
    return latest or ConfigVersion(project=project, agent=agent, number=0)


def for_storing(values: Mapping[str, Any]) -> dict[str, Any]:
    """The values as either database can hold them. Raises `ConfigError`."""
    checked: dict[str, Any] = msgspec.to_builtins(check(values))
    for name, value in checked.items():
        if holds_nul(value):
            raise ConfigError(name, "must not hold a NUL character")
    return checked


def save(
    project: Project,
    agent: Agent | None,
    values: Mapping[str, Any],
    *,
    author: object,
    note: str = "",
    based_on: int | None = None,
) -> ConfigVersion:
    """Replace the layer, and push it. Values that change nothing make no version.

    Raises `ConfigError`, or `EditConflict` if the layer was edited after the version `based_on`.
    """
    checked = for_storing(values)
    with writing():
        before = _locked(project, agent)
        if based_on is not None:
            edits = ConfigVersion.objects.filter(project=project, agent=agent, kind=ConfigVersion.Kind.EDIT)
            if theirs := edits.filter(number__gt=based_on).first():
                raise EditConflict(theirs)
        if checked == before.values:
            return before
        return _add(before, ConfigVersion.Kind.EDIT, checked, author, note)


def patch(project: Project, agent: Agent | None, changes: Mapping[str, Any], **details: Any) -> ConfigVersion:
    """Like `save`, but the fields that are not named stay, and None removes one."""
    with writing():
        return save(project, agent, patched(_locked(project, agent).values, changes), **details)


def patched(values: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    check({name: value for name, value in changes.items() if name not in SETTINGS and name not in values})
    kept = {name: value for name, value in values.items() if name not in changes}
    return kept | {name: value for name, value in changes.items() if value is not None}


def pause(agent: Agent, author: object, note: str = "") -> ConfigVersion | None:
    """Refuse the next call of each of the agent's sessions. None if it was paused already."""
    return _set_paused(agent, True, author, note)


def resume(agent: Agent, author: object, note: str = "") -> ConfigVersion | None:
    return _set_paused(agent, False, author, note)


def layers_by_agent(agents: Sequence[Agent]) -> dict[int, Layers]:
    """What a new session would run under, with the code layer of the agent's newest process."""
    newest = Instance.objects.filter(agent=OuterRef("pk")).order_by("-first_seen_at").values("code")[:1]
    code = dict(Agent.objects.filter(pk__in=[agent.pk for agent in agents]).values_list("pk", Subquery(newest)))
    return {pk: found.over(understood(code.get(pk) or {}), {}) for pk, found in snapshots(agents).items()}


def _set_paused(agent: Agent, paused: bool, author: object, note: str) -> ConfigVersion | None:
    with writing():
        before = _locked(agent.project, agent)
        agent.paused = paused
        if not Agent.objects.filter(pk=agent.pk, paused=not paused).update(paused=paused):
            return None
        kind = ConfigVersion.Kind.PAUSE if paused else ConfigVersion.Kind.RESUME
        return _add(before, kind, before.values, author, note)


def _locked(project: Project, agent: Agent | None) -> ConfigVersion:
    """The current version, which stays so until the transaction ends."""
    if agent is not None:  # before the project's, as ingest holds it when an alert rule pauses the agent
        lock_agents([agent.pk])
    Project.objects.select_for_update(no_key=True).filter(pk=project.pk).exists()
    return current(project, agent)


def _add(before: ConfigVersion, kind: str, values: dict[str, Any], author: object, note: str) -> ConfigVersion:
    project, agent = before.project, before.agent
    last = ConfigVersion.objects.filter(project=project).aggregate(last=Max("number", default=0))["last"]
    version = ConfigVersion.objects.create(
        project=project,
        agent=agent,
        number=last + 1,
        kind=kind,
        values=values,
        author=str(author)[:200],
        note=storable(note),
    )
    changed = sorted(name for name in values | before.values if values.get(name, ...) != before.values.get(name, ...))
    audit(project, author, f"config.{kind}", agent or "project defaults", version=version.number, fields=changed)
    hub.publish(project.pk, {"kind": "config", "agents": [agent.pk] if agent else []})
    return version
