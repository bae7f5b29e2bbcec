"""A stand-in for a model that is stuck: it answers every request with the same call to `search`.

It listens on loopback and speaks the OpenAI, Anthropic and Gemini formats, so the examples need no key.
"""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from uuid import uuid4

QUERY = {"query": "refund policy"}


def serve() -> str:
    """Start it, and return its address."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"http://127.0.0.1:{server.server_port}"


def reply(path: str, request: dict) -> dict:
    head = {"id": uuid4().hex, "model": request.get("model")}
    if "generateContent" in path:
        content = {"role": "model", "parts": [{"functionCall": {"name": "search", "args": QUERY}}]}
        usage = {"promptTokenCount": 900, "candidatesTokenCount": 20}
        return {"candidates": [{"content": content, "finishReason": "STOP"}], "usageMetadata": usage}
    if "/messages" in path:
        content = [{"type": "tool_use", "id": uuid4().hex, "name": "search", "input": QUERY}]
        usage = {"input_tokens": 900, "output_tokens": 20}
        return head | {"role": "assistant", "content": content, "stop_reason": "tool_use", "usage": usage}
    function = {"name": request["tools"][0]["function"]["name"], "arguments": json.dumps(QUERY)}
    message = {"role": "assistant", "tool_calls": [{"id": uuid4().hex, "type": "function", "function": function}]}
    choice = {"index": 0, "message": message, "finish_reason": "tool_calls"}
    usage = {"prompt_tokens": 900, "completion_tokens": 20, "total_tokens": 920}
    return head | {"object": "chat.completion", "created": 1, "choices": [choice], "usage": usage}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(reply(self.path, request)).encode())

    def log_message(self, *args: object) -> None:
        pass
