"""Slack, through an incoming webhook or, for threads, a bot token."""

import html
import logging
from collections.abc import Mapping
from functools import partial
from typing import Any, cast
from urllib.request import Request

import msgspec
from slack_sdk import WebClient, WebhookClient
from slack_sdk.errors import SlackApiError
from slack_sdk.webhook import WebhookResponse

from alerts.channels import outbound
from alerts.channels.address import Address, BadAddress
from alerts.channels.failures import DestinationDead, PayloadRejected, SendError
from alerts.channels.guard import check_url
from alerts.channels.kind import Envelope, Kind
from alerts.channels.message import Message
from alerts.channels.text import fit, one_line

WEBHOOK_HOSTS = ("hooks.slack.com", "hooks.slack-gov.com")
API_HOSTS = ("slack.com", "slack-gov.com")
DEAD = {
    "account_inactive",
    "action_prohibited",
    "channel_is_archived",
    "channel_not_found",
    "invalid_auth",
    "invalid_token",
    "is_archived",
    "missing_scope",
    "no_active_hooks",
    "no_service",
    "no_team",
    "not_authed",
    "not_in_channel",
    "team_disabled",
    "token_expired",
    "token_revoked",
}
REJECTED = {"invalid_blocks", "invalid_blocks_format", "invalid_payload", "msg_blocks_too_long", "no_text"}

_escape = partial(html.escape, quote=False)
# The library logs requests and errors, which can hold the URL. Ours are logged once redacted.
_SILENT = logging.Logger("slack", logging.CRITICAL + 1)


class Slack(Kind):
    name = "slack"
    title = "Slack"
    fields = ("url", "token", "conversation")
    spacing_s = 1.0
    chat = True

    def check(self, address: Address) -> None:
        if address.token:
            if not (address.token.startswith("xox") and address.token.isascii() and address.token.isprintable()):
                raise BadAddress("token", "A bot token starts with xoxb-.")
            if not address.conversation:
                raise BadAddress("conversation", "Say which Slack channel the bot posts to.")
        elif not address.url:
            raise BadAddress("url", "Give an incoming webhook's URL, or a bot token.")
        check_url(*_endpoint(address))

    def describe(self, address: Address) -> str:
        return f"bot, in {address.conversation}" if address.token else super().describe(address)

    def send(self, address: Address, envelope: Envelope) -> str | None:
        body, (url, _) = _body(envelope), _endpoint(address)
        options: dict[str, Any] = {"retry_handlers": [], "logger": _SILENT}
        if address.token:
            return _post_as_bot(_Bot(address.token, url, **options), address.conversation, body, envelope)
        response = _Webhook(url, **options).send_dict(body)
        error = _webhook_error(response.body)
        if error or not 200 <= response.status_code < 300:
            raise _failure(response.status_code, error, response.headers)
        return None


# The library's own transport follows redirects, bearer token and all, and has no deadline for a whole exchange.
# It takes no other, so these two replace the one method in which each client opens a connection.
class _Bot(WebClient):
    def _perform_urllib_http_request_internal(self, url: str, req: Request) -> dict[str, Any]:
        return _exchange(req, API_HOSTS)


class _Webhook(WebhookClient):
    def _perform_http_request_internal(self, url: str, req: Request) -> WebhookResponse:
        answer = _exchange(req, WEBHOOK_HOSTS)
        return WebhookResponse(url=url, status_code=answer["status"], body=answer["body"], headers=answer["headers"])


def _exchange(request: Request, hosts: tuple[str, ...]) -> dict[str, Any]:
    headers = {name: value for name, value in request.header_items() if name == "Authorization"}
    answer = outbound.post(request.full_url, cast(bytes, request.data), headers=headers, vendor_hosts=hosts)
    return {"status": answer.status, "body": answer.text, "headers": {"Retry-After": answer.retry_after}}


def _endpoint(address: Address) -> tuple[str, tuple[str, ...]]:
    return (address.url or WebClient.BASE_URL, API_HOSTS) if address.token else (address.url, WEBHOOK_HOSTS)


def _post_as_bot(client: WebClient, conversation: str, body: dict[str, Any], envelope: Envelope) -> str | None:
    if envelope.thread:
        body |= {"thread_ts": envelope.thread, "reply_broadcast": envelope.message.event in ("reminder", "resolve")}
    try:
        return client.chat_postMessage(channel=conversation, **body).get("ts")
    except SlackApiError as error:
        response = error.response
        raise _failure(response.status_code, str(response.get("error", "")), response.headers) from None


def _webhook_error(text: str) -> str:
    """Even a 200 can carry an error, as a bare code or as JSON."""
    try:
        answer = msgspec.json.decode(text, type=dict)
    except msgspec.DecodeError:
        return "" if text.strip().lower() == "ok" else text.strip()
    return str(answer.get("error", "not ok")) if answer.get("ok") is False else ""


def _failure(status: int, error: str, headers: Mapping[str, str]) -> SendError:
    answer = outbound.Answer(status, error, headers["Retry-After"])
    if error in DEAD:
        return DestinationDead(str(answer))
    if error in REJECTED or status == 400:
        return PayloadRejected(str(answer))
    return answer.failure()


def _body(envelope: Envelope) -> dict[str, Any]:
    message = envelope.message
    text = fit(one_line(message.headline), 3000, _escape)
    body = {"text": text, "mrkdwn": False, "unfurl_links": False, "unfurl_media": False}
    return body if envelope.plain else body | {"blocks": _blocks(message)}


def _blocks(message: Message) -> list[dict[str, Any]]:
    blocks: list[dict[str, Any]] = [
        {"type": "header", "text": _plain(one_line(message.title), 150)},
        {"type": "section", "text": _plain(message.summary, 3000)},
    ]
    if message.facts:
        fields = [_plain(f"{label}: {one_line(value)}", 2000) for label, value in message.facts.items()]
        blocks.append({"type": "section", "fields": fields[:10]})
    if message.example:
        blocks.append({"type": "section", "text": _plain(message.example, 3000)})
    # Buttons would need an interactivity endpoint.
    links = [f"<{_escape(url)}|{label}>" for label, url in message.links.items()]
    if links := [link for link in links if len(link) <= 3000]:
        blocks.append({"type": "context", "elements": [{"type": "mrkdwn", "text": x, "verbatim": True} for x in links]})
    return blocks


def _plain(text: str, limit: int) -> dict[str, Any]:
    return {"type": "plain_text", "text": fit(text, limit), "emoji": False}
