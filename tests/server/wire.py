"""Speaks the SDK's protocol to a running server, by hand."""

import gzip
from contextlib import closing, contextmanager

import msgspec
import websocket

from runguard.transport.wire import KEY_HEADER, Batch, Instance, SharedState, Snapshot


def post_batch(server, *slices, writer="writer", sequence=0, headers=None):
    body = gzip.compress(msgspec.msgpack.encode(Batch(writer=writer, sequence=sequence, slices=list(slices))))
    return server.request("POST", "/v1/batch", {"Content-Encoding": "gzip"} | (headers or {}), body=body)


def shared_state(server, agent, session_id="one"):
    response = server.request("GET", "/v1/state", fields={"agent": agent, "session_id": session_id})
    return msgspec.msgpack.decode(response.data, type=SharedState)


@contextmanager
def live(server, agent, key=None, **said):
    """A subscribed socket."""
    url = server.url.replace("http", "ws") + "/v1/live"
    with closing(websocket.create_connection(url, 60, header={KEY_HEADER: key or server.key})) as socket:
        socket.send(msgspec.json.encode(Instance(agent=agent, writer=agent, **said)))
        yield socket


def next_snapshot(socket):
    return msgspec.json.decode(socket.recv(), type=Snapshot)


def close_code(socket):
    opcode, data = socket.recv_data()
    assert opcode == websocket.ABNF.OPCODE_CLOSE
    return int.from_bytes(data[:2])


def edit(server, agent, **values):
    server.api("PATCH", f"/api/agents/{agent}/config", values)
