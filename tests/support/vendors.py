"""Loopback stand-ins for Slack, PagerDuty, Google Chat and a webhook's receiver.

Each keeps its service's limits and rejects what the service would reject:

    with Slack() as slack:
        api.post("/api/channels", slack.channel())
        ...
        eventually(lambda: slack.messages)
        assert slack.rejected == []

They read `time.time()`, so they follow a test's injected clock.
"""

import json
import re
import threading
import time
from collections import defaultdict, deque
from dataclasses import dataclass, field
from datetime import datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

import standardwebhooks


@dataclass
class Request:
    path: str
    query: dict
    headers: dict
    raw: bytes
    time: float

    @property
    def body(self):
        return json.loads(self.raw)


@dataclass
class Reply:
    status: int = 200
    body: str | dict = ""
    headers: dict = field(default_factory=dict)


@dataclass
class Stall:
    """Keeps the sender waiting. With `accept`, the message arrives although the sender never hears so."""

    seconds: float
    accept: bool = False


class Refusal(Exception):
    def __init__(self, reply, why):
        self.reply, self.why = reply, why


def length(text):
    """As JavaScript and Java count: the stricter reading of "characters"."""
    return len(text.encode("utf-16-le")) // 2


def is_absolute(url):
    return re.fullmatch(r"https?://[^\s/]+(/\S*)?", url) is not None


class StandIn:
    kind = ""
    path = ""
    rate = None
    """At most so many messages in so many seconds."""

    def __init__(self, tls=None):
        self.requests = []
        """Everything that came in."""
        self.accepted = []
        self.rejected = []
        """Why each invalid request was refused."""
        self.throttled = 0
        self.faults = deque()
        """A `Reply` or a `Stall` for each of the next requests."""
        self.fault = lambda: self.faults.popleft() if self.faults else None
        self._lock = threading.Lock()
        self._closed = threading.Event()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.stand_in = self
        self._server.handle_error = lambda *_: None  # senders hang up, and are killed, on purpose
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.port = self._server.server_port
        self.origin = f"http://127.0.0.1:{self.port}"
        self.url = self.origin + self.path

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self._closed.set()
        self._server.shutdown()
        self._server.server_close()

    @property
    def messages(self):
        return [request.body for request in self.accepted]

    def channel(self, **fields):
        """The body of a `POST /api/channels` that points here."""
        return {"name": f"{self.kind} {self.port}", "kind": self.kind, "url": self.url, **fields}

    def answer(self, request):
        with self._lock:
            self.requests.append(request)
            fault = self.fault()
            if isinstance(fault, Reply):
                return fault
            reply = self._judge(request) if fault is None or fault.accept else Reply(504)
        if fault:
            self._closed.wait(fault.seconds)
        return reply

    def _judge(self, request):
        if self.rate:
            most, seconds = self.rate
            if len(self.accepted) >= most and (wait := self.accepted[-most].time + seconds - request.time) > 0:
                self.throttled += 1
                return self.too_fast(int(wait) + 1)
        try:
            self.need(request.headers.get("content-type", "").startswith("application/json"), "not sent as JSON")
            reply = self.take(request)
        except Refusal as refusal:
            self.rejected.append(refusal.why)
            return refusal.reply
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            self.rejected.append(f"malformed: {error!r}")
            return self.invalid("malformed")
        self.accepted.append(request)
        return reply

    def need(self, condition, why, reply=None):
        if not condition:
            raise Refusal(reply or self.invalid(why), why)

    def take(self, request):
        raise NotImplementedError

    def invalid(self, why):
        return Reply(400, why)

    def too_fast(self, wait):
        return Reply(429)


class Slack(StandIn):
    """An incoming webhook."""

    kind = "slack"
    path = "/services/T0000/B0000/s3cr3tSlackPath"
    rate = (1, 1.0)

    def take(self, request):
        self.need(request.path == self.path, "unknown webhook", Reply(404, "no_service"))
        self.check_message(request.body)
        return Reply(200, "ok")

    def check_message(self, body):
        self.need(0 < length(body["text"]) <= 4000, "text is missing or too long")
        blocks = body.get("blocks", [])
        self.need(len(blocks) <= 50, "too many blocks")
        for block in blocks:
            if block["type"] == "header":
                self.need(block["text"]["type"] == "plain_text", "a header is plain text")
                self.check_texts([block["text"]], 1, 150)
            elif block["type"] == "context":
                self.check_texts(block["elements"], 10, 3000)
            else:
                self.need(block["type"] == "section" and block.keys() & {"text", "fields"}, "unknown block")
                if "text" in block:
                    self.check_texts([block["text"]], 1, 3000)
                if "fields" in block:
                    self.check_texts(block["fields"], 10, 2000)

    def check_texts(self, texts, most, chars):
        self.need(1 <= len(texts) <= most, f"not 1 to {most} texts")
        for text in texts:
            options = {"plain_text": "emoji", "mrkdwn": "verbatim"}[text["type"]]
            self.need(text.keys() <= {"type", "text", options}, "unknown key in a text")
            self.need(1 <= length(text["text"]) <= chars, f"a text is not 1 to {chars} characters")

    def invalid(self, why):
        return Reply(400, "invalid_blocks")

    def too_fast(self, wait):
        return Reply(429, "rate_limited", {"Retry-After": str(wait)})


class SlackBot(Slack):
    """`chat.postMessage`, which reports errors with a 200."""

    path = "/api/"
    token = "xoxb-0000-s3cr3tBotToken"

    def channel(self, **fields):
        return super().channel(**{"token": self.token, "conversation": "C0ALERTS", **fields})

    def take(self, request):
        body = request.body
        self.need(request.path == "/api/chat.postMessage", "unknown method", self.error("unknown_method"))
        authorised = request.headers.get("authorization") == f"Bearer {self.token}"
        self.need(authorised, "wrong token", self.error("invalid_auth"))
        self.need(body["channel"] == "C0ALERTS", "wrong channel", self.error("channel_not_found"))
        self.check_message(body)
        return Reply(200, {"ok": True, "channel": "C0ALERTS", "ts": f"1700000000.{len(self.accepted):06}"})

    def error(self, code):
        return Reply(200, {"ok": False, "error": code})

    def invalid(self, why):
        return self.error("invalid_blocks")

    def too_fast(self, wait):
        return Reply(429, {"ok": False, "error": "ratelimited"}, {"Retry-After": str(wait)})


class PagerDuty(StandIn):
    kind = "pagerduty"
    path = "/v2/enqueue"
    rate = (120, 60.0)
    routing_key = "s3cr3tRoutingKey0123456789abcdef"

    def __init__(self):
        super().__init__()
        self.open = {}
        """The state of each open alert, by routing key and dedup key."""
        self.pages = defaultdict(int)
        """How often each dedup key opened an alert."""

    def channel(self, **fields):
        return super().channel(**{"routing_key": self.routing_key, **fields})

    @property
    def actions(self):
        return [message["event_action"] for message in self.messages]

    def take(self, request):
        body = request.body
        self.need(request.path == self.path, "unknown path", Reply(404))
        self.need(len(request.raw) <= 512_000, "too large")
        self.need(len(body["routing_key"]) == 32, "wrong key", Reply(400, "Invalid routing key"))
        action, key = body["event_action"], body.get("dedup_key") or f"made-up-{len(self.accepted)}"
        self.need(action in ("trigger", "acknowledge", "resolve"), "unknown action")
        self.need(len(key) <= 255 and (action == "trigger" or "dedup_key" in body), "bad dedup key")
        alert = body["routing_key"], key
        if action == "trigger":
            self.check_trigger(body)
            self.pages[key] += alert not in self.open
            self.open.setdefault(alert, "triggered")
        elif action == "resolve":
            self.open.pop(alert, None)
        elif alert in self.open:
            self.open[alert] = "acknowledged"
        return Reply(202, {"status": "success", "message": "Event processed", "dedup_key": key})

    def check_trigger(self, body):
        payload = body["payload"]
        self.need(1 <= length(payload["summary"]) <= 1024, "summary is missing or too long")
        self.need(payload["source"].strip(), "source is missing")
        self.need(payload["severity"] in ("critical", "error", "warning", "info"), "unknown severity")
        if "timestamp" in payload:
            datetime.fromisoformat(payload["timestamp"])
        self.need(all(is_absolute(link["href"]) for link in body.get("links", [])), "a link is not absolute")

    def invalid(self, why):
        return Reply(400, {"status": "invalid event", "message": "Event object is invalid", "errors": [why]})


class GoogleChat(StandIn):
    kind = "google_chat"
    path = "/v1/spaces/AAAA/messages?key=s3cr3tChatKey&token=s3cr3tChatToken%3D"
    rate = (1, 1.0)

    def __init__(self):
        super().__init__()
        self.threads = defaultdict(list)

    def take(self, request):
        body, query = request.body, request.query
        known = (query.get("key"), query.get("token")) == (["s3cr3tChatKey"], ["s3cr3tChatToken="])
        self.need(known, "wrong key or token", self.error(401, "UNAUTHENTICATED", "Invalid token"))
        self.need(len(request.raw) <= 32_000, "too large")
        self.need(body.keys() <= {"text", "cardsV2", "fallbackText", "thread"}, "unknown field")
        self.need(body.get("text") or body.get("cardsV2"), "empty message")
        for card in body.get("cardsV2", []):
            self.check_card(card["card"])
        key = body.get("thread", {}).get("threadKey", "")
        self.need(len(key) <= 4000, "thread key too long")
        threaded = key and query.get("messageReplyOption") == ["REPLY_MESSAGE_FALLBACK_TO_NEW_THREAD"]
        thread = key if threaded else f"own-{len(self.accepted)}"
        self.threads[thread].append(body)
        return Reply(200, {"name": "spaces/AAAA/messages/1", "thread": {"name": f"spaces/AAAA/threads/{thread}"}})

    def check_card(self, card):
        self.need("header" not in card or card["header"]["title"], "a header needs a title")
        widgets = [widget for section in card["sections"] for widget in section["widgets"]]
        self.need(1 <= len(widgets) <= 100, "not 1 to 100 widgets")
        for widget in widgets:
            ((kind, content),) = widget.items()
            if kind == "buttonList":
                urls = [button["onClick"]["openLink"]["url"] for button in content["buttons"]]
                # The service takes such a card, and shows it blank.
                self.need(urls and all(map(is_absolute, urls)), "a button's URL is not absolute")
            else:
                self.need(kind in ("textParagraph", "decoratedText") and content["text"], "unknown or empty widget")

    def error(self, code, status, why):
        return Reply(code, {"error": {"code": code, "message": why, "status": status}})

    def invalid(self, why):
        return self.error(400, "INVALID_ARGUMENT", why)

    def too_fast(self, wait):
        return self.error(429, "RESOURCE_EXHAUSTED", "Quota exceeded")


class Receiver(StandIn):
    """Verifies webhooks with the specification's own library."""

    kind = "webhook"
    path = "/hooks/s3cr3tHookPath"
    signing_secret = "whsec_czNjcjN0U2lnbmluZ0tleTAxMjM0NTY3ODlhYmNkZWY="

    def channel(self, **fields):
        return super().channel(**{"signing_secret": self.signing_secret, **fields})

    def take(self, request):
        self.need(len(request.raw) <= 20_000, "too large", Reply(413))
        self.need("." not in request.headers["webhook-id"], "a dot in the id")
        try:
            standardwebhooks.Webhook(self.signing_secret).verify(request.raw, request.headers)
        except standardwebhooks.WebhookVerificationError as error:
            raise Refusal(Reply(401), str(error)) from None
        return Reply(204)


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        size = int(self.headers.get("Content-Length", 0))
        raw = self.rfile.read(size)
        if len(raw) < size or "X-RunGuard-Key" in self.headers:  # another test's agent, whose server had this port
            return
        url = urlsplit(self.path)
        headers = {name.lower(): value for name, value in self.headers.items()}
        reply = self.server.stand_in.answer(Request(url.path, parse_qs(url.query), headers, raw, time.time()))
        is_json = isinstance(reply.body, dict)
        body = (json.dumps(reply.body) if is_json else reply.body).encode()
        self.send_response(reply.status)
        described = {"Content-Type": "application/json" if is_json else "text/plain", "Content-Length": len(body)}
        for name, value in (described | reply.headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_POST

    def log_message(self, *args):
        pass
