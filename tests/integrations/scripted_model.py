"""A model server on loopback that plays scripts, in the wire formats of `wire_formats`."""

import itertools
import json
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.integrations.wire_formats import format_for


@dataclass
class Reply:
    text: str = ""
    calls: list = field(default_factory=list)
    """Pairs of a tool's name and its arguments."""
    input_tokens: int = 100
    """The cached ones included."""
    output_tokens: int = 20
    """The reasoning ones included."""
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    reasoning_tokens: int = 0
    has_usage: bool = True
    status: int = 200
    """For a failure, whose message is `text`."""
    before: object = None
    """Called before the server answers."""
    id: str = ""


def calling(tool="search", /, **arguments):
    return Reply(calls=[(tool, arguments)])


def forever(reply):
    """As good as endless; a guard that fails ends in an assertion, not in a hang."""
    return [reply] * 40 + [Reply("nobody stopped me")]


class Script:
    def __init__(self, number, replies):
        self.requests = []
        """The bodies that reached the model."""
        self.sent = []
        self._number, self._replies = number, iter(replies)

    def steered(self):
        """The numbers, from 1, of the requests that hold a message of RunGuard's."""
        return [number for number, body in enumerate(self.requests, 1) if "[RunGuard]" in json.dumps(body)]

    def answer(self, body, tools_disabled):
        self.requests.append(body)
        reply = next(self._replies, Reply("the script has ended", status=400))
        if tools_disabled and reply.calls:
            reply = Reply("closing answer")
        self.sent.append(Reply(**vars(reply) | {"id": f"{self._number}x{len(self.requests)}"}))
        return self.sent[-1]


class ScriptedModel:
    """A request plays the script whose cue comes last in it or, with no cue, the one played last."""

    def __init__(self):
        self.reset()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.model = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=[0.05], daemon=True).start()

    def reset(self):
        self._scripts, self._latest, self._numbers = {}, None, itertools.count(1)

    def script(self, cue, replies):
        self._scripts[cue] = Script(next(self._numbers), replies)
        return self._scripts[cue]

    def respond(self, path, body):
        """The status, content type and bytes of the answer. Usable without the socket, for a mock transport."""
        text, wire = json.dumps(body), format_for(path)
        cue = max(self._scripts, key=text.rfind)
        script = self._latest = self._scripts[cue] if cue in text else self._latest
        reply = script.answer(body, wire.disables_tools(body))
        if reply.before:
            reply.before()
        problem = wire.problem_in(body)
        if reply.status != 200 or problem:
            error = {"error": {"message": problem or reply.text, "type": "error"}}
            return 400 if problem else reply.status, "application/json", json.dumps(error).encode()
        if body.get("stream") or "stream" in path.lower():
            return 200, "text/event-stream", "".join(wire.events(reply, body)).encode()
        return 200, "application/json", json.dumps(wire.response(reply, body)).encode()

    def close(self):
        self._server.shutdown()
        self._server.server_close()


class _Handler(BaseHTTPRequestHandler):
    def handle(self):
        with suppress(ConnectionError):  # some tests leave before the answer
            super().handle()

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        status, kind, content = self.server.model.respond(self.path, body)
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *args):
        pass
