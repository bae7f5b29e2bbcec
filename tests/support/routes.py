"""The URL table, and addresses in it that lead to rows which exist."""

import re

import msgspec
from django.contrib.auth.models import User
from django.urls import get_resolver
from django.utils import timezone

from alerts.models import Channel, Delivery, Incident, Route, Rule, Silence
from dashboard.accounts.models import AgentKey, Invitation, Membership, Role, Token
from dashboard.control import config
from dashboard.tuning.backtests.results import Progress
from dashboard.tuning.models import BacktestJob
from tests.support.stored import looping, store_run

ARGUMENT = re.compile(r"\(\?P<\w+>[^)]*\)|<[\w:]+>|\{\w+\}")


def all_routes(patterns=None, prefix="/"):
    """Each view by its path, in which every argument is `{}`."""
    for pattern in get_resolver().url_patterns if patterns is None else patterns:
        path = prefix + ARGUMENT.sub("{}", str(pattern.pattern)).strip("^$")
        if hasattr(pattern, "url_patterns"):
            yield from all_routes(pattern.url_patterns, path)
        else:
            yield path, pattern.callback


def owned_rows(project):
    """One row of every kind that an address can name, by the part of the path before it."""
    now, session = timezone.now(), store_run(project, looping())
    agent, owner = session.agent, User.objects.create_user("owner")
    rule = Rule.objects.create(project=project, name="Any stop")
    times = dict.fromkeys(("state_since", "counts_from", "opened_at", "fired_at"), now)
    incident = Incident.objects.create(
        project=project, rule=rule, name="Any stop", metric="trips", severity="error", state="firing", **times
    )
    channel = Channel.objects.create(project=project, name="Hook", kind="webhook")  # no address, so nothing is sent
    route = Route.objects.create(incident=incident, channel=channel)
    done = {"project": project, "values": {}, "state": msgspec.msgpack.encode(Progress(done=True)), "done": True}
    return {
        "p": project.slug,
        "agents": agent.pk,
        "api/agents": agent.name,
        "sessions": session.pk,
        "steps": 0,
        "trips": session.trips.get(action="stop").pk,
        "versions": config.save(project, agent, {"max_turns": 90}, author="test").number,
        "defaults/versions": config.save(project, None, {"max_turns": 90}, author="test").number,
        "backtests": BacktestJob.objects.create(**done, agent=agent).pk,
        "defaults/backtests": BacktestJob.objects.create(**done).pk,
        "members": Membership.objects.create(project=project, user=owner, role=Role.ADMIN).pk,
        "keys": AgentKey.issue(project)[0].pk,
        "tokens": Token.issue(project, user=owner)[0].pk,
        "invitations": Invitation.issue(project, role=Role.VIEWER)[0].pk,
        "rules": rule.pk,
        "incidents": incident.pk,
        "channels": channel.pk,
        "silences": Silence.objects.create(project=project, author="test", expires_at=now.replace(year=2100)).pk,
        "deliveries": Delivery.objects.create(
            route=route, channel=channel, event="test", message={}, state="failed"
        ).pk,
    }


def address_of(path, rows):
    """Fails for a kind of row that `owned_rows` does not make yet."""
    parts = path.split("/")
    for at, part in enumerate(parts):
        if part.startswith("{"):
            parts[at] = str(rows.get("/".join(parts[at - 2 : at])) or rows[parts[at - 1]])
    return "/".join(parts)
