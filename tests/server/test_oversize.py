"""Bodies that are small on the wire and huge once unpacked or parsed, against a server with little memory to spare."""

import gzip
import re
import resource
import sys
import zlib
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import msgspec
import pytest
from google.protobuf.json_format import ParseDict
from google.protobuf.wrappers_pb2 import BytesValue
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from tests.server.runs import healthy, sliced
from tests.server.wire import post_batch
from tests.support.server import Server
from tests.support.spans import export, tool

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux caps a running process's memory")

SPARE_BYTES = 200 * 2**20
CALL = b'{"app_id": "a", "session_id": "s", "tool_name": "t", "tool_args": %b}'


def empty_objects():
    return b"[%b{}]" % (b"{}," * 5_000_000)


def within(*numbers, content):
    """Protobuf: the content, inside fields of these numbers."""
    for number in reversed(numbers):
        content = bytes([number << 3 | 2]) + BytesValue(value=content).SerializeToString()[1:]
    return content


def in_spans(content):
    return within(1, 2, content=content)


def configured(value):
    entry = {"time": 0, "event": {"is": "config", "layers": {"code": {"prices": value}}}}
    return batch([{"agent": "a", "session_id": "s", "entries": [entry]}])


def batch(slices):
    return msgspec.msgpack.encode({"writer": "w", "sequence": 0, "slices": slices})


BODIES = {
    "objects": ("/v1/check", lambda: CALL % empty_objects()),
    "objects in a string": ("/v1/record", lambda: CALL % b'"%b"' % empty_objects()),
    "JSON spans": ("/v1/traces", lambda: b'{"resourceSpans": %b}' % empty_objects()),
    "short strings": ("/v1/check", lambda: CALL % b"[%b0]" % (b'"ab",' * 3_000_000)),
    "protobuf spans": ("/v1/traces", lambda: in_spans(b"\x12\0" * 60_000)),
    "protobuf spans by the million": ("/v1/traces", lambda: in_spans(b"\x12\0" * 8_000_000)),
    "protobuf events of one span": ("/v1/traces", lambda: in_spans(within(2, content=b"\x5a\0" * 8_000_000))),
    "protobuf with padded tags": ("/v1/traces", lambda: in_spans(b"\x92\0\0" * 5_000_000)),
    "objects in a protobuf string": ("/v1/traces", lambda: in_spans(within(2, 9, 2, 1, content=empty_objects()))),
    "objects in a config": ("/v1/batch", lambda: configured([{}] * 8_000_000)),
    "numbers in a config": ("/v1/batch", lambda: configured([-9] * 8_000_000)),
    "few enough slices to parse": ("/v1/batch", lambda: batch([{}] * 900_000)),
    "slices": ("/v1/batch", lambda: batch([{}] * 8_000_000)),
    "entries": ("/v1/batch", lambda: batch([{"agent": "a", "session_id": "s", "entries": [{}] * 8_000_000}])),
}


@contextmanager
def with_little_to_spare(server):
    for path in "/v1/check", "/v1/traces":  # their code is loaded by the first request
        server.request("POST", path, json={})
    used_kb = int(re.search(r"VmData:\s+(\d+)", Path(f"/proc/{server.process.pid}/status").read_text())[1])
    resource.prlimit(server.process.pid, resource.RLIMIT_DATA, (used_kb * 1024 + SPARE_BYTES,) * 2)
    yield
    assert post_batch(server, sliced(healthy())).status == 200


@pytest.fixture(scope="module")
def capped(server):
    with with_little_to_spare(server):
        yield server


@pytest.mark.parametrize("name", BODIES)
def test_too_many_parts_are_refused(capped, name):
    path, body = BODIES[name]
    kind = "application/x-protobuf" if "protobuf" in name else "application/json"
    headers = {"Content-Type": kind, "Content-Encoding": "gzip"}
    response = capped.request("POST", path, headers, body=gzip.compress(body(), 1))
    assert response.status == 413 and b"may hold" in response.data


def test_bodies_just_within_the_limits_do_not_add_up(tmp_path):
    """On a server of its own: the allocator keeps much of this memory, and later tests would start without it."""
    body = gzip.compress(CALL % b"[%b{}]" % (b"{}," * 700_000), 1)

    def status(_):
        return own.request("POST", "/v1/record", {"Content-Encoding": "gzip"}, body=body).status

    with Server(tmp_path) as own, with_little_to_spare(own), ThreadPoolExecutor(4) as threads:
        assert set(threads.map(status, range(8))) == {200}
    assert "Traceback" not in own.log, own.log


def test_large_bodies_of_real_text_are_taken(capped):
    text = "jazz rubber " * 300_000  # full of bytes that could begin a protobuf message, so that they are counted
    body = ParseDict(export([tool(2, result=text)]), ExportTraceServiceRequest()).SerializeToString()
    assert capped.request("POST", "/v1/traces", {"Content-Type": "application/x-protobuf"}, body=body).status == 200
    assert (
        post_batch(capped, *(sliced(healthy(20, text[:2000]), f"s{n}") for n in range(40)), writer="big").status == 200
    )


@pytest.fixture(scope="module")
def zeros():
    """Twice what the server has to spare, in 400 KB."""
    packer = zlib.compressobj(9, wbits=31, strategy=zlib.Z_RLE)
    return b"".join(packer.compress(bytes(SPARE_BYTES // 50)) for _ in range(100)) + packer.flush()


@pytest.mark.parametrize("path", ["batch", "config", "check", "record", "steps", "traces"])
def test_a_body_is_unpacked_no_further_than_its_limit(capped, zeros, path):
    headers = {"Content-Type": "application/json", "Content-Encoding": "gzip"}
    response = capped.request("POST", f"/v1/{path}", headers, body=zeros)
    assert response.status == 413 and b"decompressed" in response.data
