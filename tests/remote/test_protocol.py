"""Routes, bodies and refusals, as a plain HTTP client and the safetensors package see them."""

import contextlib
import http.client
import json
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import safetensors.numpy

import rushlight as rl
from rushlight.remote import RemoteError, fetch
from rushlight.testing import assert_close

DTYPES = "bool uint8 int8 int16 int32 int64 uint64 float16 bfloat16 float32 float64 complex64"


def ask(server, path, body=None, headers=(), method=None):
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", server.port, timeout=20)) as to:
        to.request(method or ("GET" if body is None else "POST"), path, body, dict(headers))
        response = to.getresponse()
        response.body = response.read()
        return response


def packed(array, **metadata):
    return safetensors.numpy.save({"tensor": np.asarray(array)}, metadata)


def with_header(header, data=b""):
    text = header if isinstance(header, bytes) else json.dumps(header).encode()
    return len(text).to_bytes(8, "little") + text + data


def entry(shape, end, dtype="F32"):
    return {"tensor": {"dtype": dtype, "shape": shape, "data_offsets": [0, end]}}


def test_every_dtype_and_shape_survives(start, device):
    url = start().url + "/any/prefix/echo"
    tensors = [rl.arange(6).view(2, 3).to(getattr(rl, name)).T for name in DTYPES.split()]
    tensors += [rl.tensor(2**62 + 1), rl.empty(0, 3), rl.rand(700, 900).T, rl.rand(10**5) > 0.5]
    for tensor in [*tensors, rl.rand(10**5).to(device)[1:], rl.rand(3).to(device)]:
        assert_close(fetch(url, tensor), tensor, rtol=0, atol=0)
    assert fetch(url) is None
    with pytest.raises(TypeError, match="safetensors has no torch.complex128"):
        fetch(url, rl.ones(1, dtype=rl.complex128))


def test_a_plain_client_can_train(start):
    server = start(kind="counter")
    two, one = np.float32([2]), np.float32([1])
    for weight in (0, -2):
        assert (
            safetensors.numpy.load(ask(server, "/forward", packed(two)).body)["tensor"]
            == 2 * weight
        )
        assert (
            safetensors.numpy.load(ask(server, "/optimize", packed(one)).body)["tensor"] == weight
        )
    assert ask(server, "/optimize", packed(one)).status == 410
    assert json.loads(ask(server, "/status").body) == {"updates": 2, "late": 0, "graphs": 0}


def test_state_belongs_to_a_client_and_is_bounded(start):
    url = start(max_clients=2).url
    counts = [fetch(f"{url}/count", id=name)["count"] for name in ("a", "é b", "a", "c", "é b")]
    assert counts == [1, 1, 2, 1, 1]
    assert fetch(f"{url}/count", rl.ones(1), id="c") == {"id": "c", "count": 2}
    assert fetch(f"{url}/needs", rl.ones(1, requires_grad=True)) == {"gradient": True}
    assert fetch(f"{url}/needs", rl.ones(1)) == {"gradient": False}


def test_failures_name_their_cause(start):
    url = start().url
    for route, status, cause in [
        ("fail", 500, "from the handler"),
        ("constructor", 404, "no route"),
    ]:
        with pytest.raises(RemoteError, match=cause) as caught:
            fetch(f"{url}/{route}")
        assert caught.value.status == status


def test_a_wrong_token_is_refused_before_its_body_is_read(start):
    server = start(token="secret")
    for token in (None, "secreT", "secret2"):
        with pytest.raises(RemoteError, match="401: the token is missing or wrong"):
            fetch(f"{server.url}/echo", rl.ones(1 << 23), token=token)
    assert ask(server, "/status", headers={"Authorization": "Bearer sécret"}).status == 401
    assert ask(server, "/status", headers={"Authorization": "Bearer secret"}).status == 200


def test_pages_need_a_listed_origin(start):
    server, listed = start(origins=["https://Example.org:443/"]), "https://example.org"
    for method, status in [("OPTIONS", 204), ("GET", 200)]:
        response = ask(server, "/status", headers={"Origin": listed}, method=method)
        assert (response.status, response.getheader("Access-Control-Allow-Origin")) == (
            status,
            listed,
        )
    strangers = [{"Origin": "null"}, {"Origin": f"{listed}.test"}, {"Host": "rebound.example"}]
    for headers in [*strangers, {"Sec-Fetch-Site": "cross-site"}]:
        response = ask(server, "/count", headers=headers)
        assert (response.status, response.getheader("Access-Control-Allow-Origin")) == (403, None)
    assert json.loads(ask(server, "/count").body)["count"] == 1


def test_malformed_and_oversized_bodies(start):
    server, good = start(max_body_bytes=1 << 20), packed(np.float32([1, 2]))
    bodies = [b"x", b"not safetensors", good[:-1], good + b"x", b"\xff" * 8 + good[8:]]
    bodies += [with_header(x) for x in (b"[]", b"{", b"[" * 100_000, b"\xff", {"tensor": 3})]
    bodies += [with_header(entry(x, 4), bytes(4)) for x in ([2], [-1], [1.0], [2**40] * 3, "1", {})]
    bodies += [with_header(entry([1], 4, x), bytes(4)) for x in ("F8", ["F32"], None)]
    bodies += [with_header({"__metadata__": {"id": 1}}), with_header(entry([2**62, 2**62, 0], 0))]
    bodies += [safetensors.numpy.save({"other": np.float32([1])}), packed([1], request="x")]
    for body in bodies:
        response = ask(server, "/echo", body)
        assert response.status == 400 and json.loads(response.body)["error"], body[:100]
    with pytest.raises(RemoteError, match="413: the body has .* and the server takes 1048576"):
        fetch(f"{server.url}/echo", rl.ones(1 << 24))
    assert ask(server, "/echo", iter([good])).status == 411
    assert ask(server, "/echo", good, {"Expect": "100-continue"}).status == 200


def test_large_bodies_are_checked_and_kept_apart(start):
    server, data = start(), bytes(4 << 20)
    forms = [entry([1 << 19], len(data)), entry([1 << 20], 4), entry([-1], len(data))]
    for header in [*forms, {"other": entry([1 << 20], len(data))["tensor"]}]:
        assert ask(server, "/echo", with_header(header, data)).status == 400
    tensors = [rl.rand(3, 400_001 - 99 * n).to(x) for n, x in enumerate([rl.double, rl.half] * 4)]
    with ThreadPoolExecutor(4) as pool:
        echoes = list(pool.map(lambda x: fetch(f"{server.url}/echo", x), tensors))
    assert_close(echoes, tensors, rtol=0, atol=0)


def read_to_end(connection):
    with connection, connection.makefile("rb") as stream:
        return stream.read()


def test_stalled_clients_are_dropped_and_block_nobody(start):
    server = start(timeout=1, max_connections=4)

    def begin(data):
        connection = socket.create_connection(("127.0.0.1", server.port), timeout=20)
        connection.sendall(data)
        return connection

    in_body = begin(b"POST /echo HTTP/1.1\r\nHost: localhost\r\nContent-Length: 100\r\n\r\n1")
    fetch(f"{server.url}/status")
    time.sleep(0.2)
    silent = [begin(b"") for _ in range(8)]
    in_headers = begin(b"GET /status HTTP/1.1\r\nX-Slow: ")
    assert fetch(f"{server.url}/echo", rl.ones(1)) == 1
    with pytest.raises(ConnectionError), in_headers:
        for _ in range(400):
            in_headers.sendall(b"x")
            time.sleep(0.05)
    assert b"408" in (answer := read_to_end(in_body)) and b"stalled" in answer
    assert [read_to_end(connection) for connection in silent] == [b""] * 8
    assert fetch(f"{server.url}/echo", rl.ones(1)) == 1


def test_a_request_is_carried_out_once(start):
    server, counts = start(), []

    def count(request):
        response = ask(server, "/count", packed([1], request=request))
        counts.append(json.loads(response.body).get("count", response.status))

    threads = [threading.Thread(target=count, args=("lane:1",)) for _ in range(8)]
    [thread.start() for thread in threads]
    [thread.join() for thread in threads]
    for request in ("lane:2", "lane:1", "other:1", "lane:2"):
        count(request)
    assert counts == [1] * 8 + [2, 409, 3, 2]
