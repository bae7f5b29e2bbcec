"""Bodies that are small on the wire and huge once unpacked or parsed, against a server with little memory to spare."""

import gzip
import re
import resource
import sys
import zlib
from pathlib import Path

import msgspec
import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from tests.server.runs import healthy, sliced
from tests.server.wire import post_batch

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux caps a running process's memory")

SPARE_BYTES = 200 * 2**20
CALL = b'{"app_id": "a", "session_id": "s", "tool_name": "t", "tool_args": %b}'


def empty_objects():
    return b"[%b{}]" % (b"{}," * 5_000_000)


def empty_spans():
    spans = {"resource_spans": [{"scope_spans": [{"spans": [{}] * 200_000}]}]}
    return ExportTraceServiceRequest(**spans).SerializeToString()


def batch(slices):
    return msgspec.msgpack.encode({"writer": "w", "sequence": 0, "slices": slices})


BODIES = {
    "objects": ("/v1/check", lambda: CALL % empty_objects()),
    "objects in a string": ("/v1/record", lambda: CALL % b'"%b"' % empty_objects()),
    "JSON spans": ("/v1/traces", lambda: b'{"resourceSpans": %b}' % empty_objects()),
    "protobuf spans": ("/v1/traces", empty_spans),
    "slices": ("/v1/batch", lambda: batch([{}] * 8_000_000)),
    "entries": ("/v1/batch", lambda: batch([{"agent": "a", "session_id": "s", "entries": [{}] * 8_000_000}])),
}


@pytest.fixture(scope="module")
def capped(server):
    for path in "/v1/check", "/v1/traces":  # their code is loaded by the first request
        server.request("POST", path, json={})
    used_kb = int(re.search(r"VmData:\s+(\d+)", Path(f"/proc/{server.process.pid}/status").read_text())[1])
    resource.prlimit(server.process.pid, resource.RLIMIT_DATA, (used_kb * 1024 + SPARE_BYTES,) * 2)
    yield server
    assert post_batch(server, sliced(healthy())).status == 200


@pytest.mark.parametrize("name", BODIES)
def test_too_many_parts_are_refused(capped, name):
    path, body = BODIES[name]
    kind = "application/x-protobuf" if "protobuf" in name else "application/json"
    headers = {"Content-Type": kind, "Content-Encoding": "gzip"}
    response = capped.request("POST", path, headers, body=gzip.compress(body(), 1))
    assert response.status == 413 and b"may hold" in response.data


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
