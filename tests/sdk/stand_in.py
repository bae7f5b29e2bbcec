"""A server that misbehaves on request, and otherwise accepts batches. It has no websocket."""

import gzip
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import msgspec

from runguard.engine.events import Reading
from runguard.transport.wire import Batch, Instance, Receipt, SharedState, Snapshot


class StandIn(ThreadingHTTPServer):
    def __init__(self, tls=None):
        super().__init__(("127.0.0.1", 0), Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}"
        self.fault = None
        """ "hang", "garbage", "lose the answer", "forget", or a status with its headers."""
        self.snapshot = {"version": 1}
        self.batches, self.instances, self.paths = [], [], []
        self.closing = threading.Event()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def handle_error(self, *request):
        pass

    @property
    def entries(self):
        """Each batch counted once."""
        batches = {(batch.writer, batch.sequence): batch for batch in self.batches}.values()
        return [entry for batch in batches for part in batch.slices for entry in part.entries]

    @property
    def steps(self):
        return sum(isinstance(entry.event, Reading) for entry in self.entries)


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.do_POST()

    def do_POST(self):
        server, fault = self.server, self.server.fault
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        server.paths.append(self.path)
        if fault == "hang":
            server.closing.wait()
        elif fault == "garbage":
            self.answer(200, b"<html>Please sign in</html>")
        elif isinstance(fault, tuple):
            self.answer(fault[0], b"refused", fault[1])
        elif "/v1/traces" in self.path:
            self.answer(200, b"")
        elif "/v1/batch" in self.path and fault == "forget":
            self.answer(200, msgspec.msgpack.encode(Receipt()))
        elif "/v1/batch" in self.path:
            server.batches.append(msgspec.msgpack.decode(gzip.decompress(body), type=Batch))
            if fault != "lose the answer":
                self.answer(200, msgspec.msgpack.encode(Receipt()))
        elif "/v1/config" in self.path:
            server.instances.append(instance := msgspec.json.decode(body, type=Instance))
            self.answer(200, msgspec.json.encode(Snapshot(agent=instance.agent, **server.snapshot)))
        elif "/v1/state" in self.path:
            self.answer(200, msgspec.msgpack.encode(SharedState()))
        else:
            self.answer(404, b"")

    def answer(self, status, body, headers=()):
        self.send_response(status)
        for name, value in dict(headers, **{"Content-Length": str(len(body))}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *line):
        pass
