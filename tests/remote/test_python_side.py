"""What only Python's client or server has."""

import contextlib
import http.server
import ssl
import subprocess
import threading
import time

import pytest

import rushlight as rl
from rushlight.remote import Model, RemoteError, _client, fetch, serve, serve_model


@contextlib.contextmanager
def mock(answer, tls=None):
    """A server of the standard library's, for which `answer(handler)` writes the reply."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            self.body = self.rfile.read(int(self.headers["Content-Length"]))
            answer(self)

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def echo(handler):
    handler.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n" + handler.body)


@pytest.mark.parametrize(
    "options, message",
    [
        ({"hostname": "0.0.0.0"}, "needs a token"),
        ({"hostname": ""}, "needs a token"),
        ({"token": ""}, "not empty"),
        ({"origins": ["*"]}, "not an origin"),
        ({"max_connections": 0}, "positive"),
    ],
)
def test_unsafe_settings_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        serve({}, port=0, **options)


def test_the_default_route_the_error_handler_and_closing():
    routes = {"default": lambda state, tensor: 1 / len(tensor)}
    with serve(routes, port=0, on_error=lambda error: {"failed": str(error)}) as server:
        assert fetch(f"{server.url}/what/ever", rl.ones(2)) == 0.5
        assert fetch(server.url, rl.ones(0)) == {"failed": "division by zero"}
        assert not server.wait(0)
    assert server.wait(0)
    with pytest.raises(ConnectionError, match="no answer from"):
        fetch(server.url)


def test_a_gradient_function_may_be_async():
    with serve({"triple": lambda state, tensor: tensor * 3}, port=0) as server:

        async def rule(gradient):
            return fetch(f"{server.url}/triple", gradient)

        x = rl.ones(2, requires_grad=True)
        (fetch(f"{server.url}/triple", x, grad_fn=rule) * rl.tensor([1, 2])).sum().backward()
    assert x.grad.tolist() == [3, 6]


def test_an_update_function_a_gpu_model_and_a_separate_backward_url(device):
    model = rl.nn.Linear(1, 1, bias=False, device=device)
    with serve_model(model, lambda: model.weight.copy_(model.weight.grad), port=0) as server:
        Model(server.url, f"{server.url}/b/optimize")(rl.tensor([7.0])).backward()
    assert model.weight.item() == 7


def test_only_connection_errors_are_retried(monkeypatch):
    calls, waits = [], []
    monkeypatch.setattr(_client, "time", type("Clock", (), {"sleep": waits.append}))
    with mock(calls.append) as url, pytest.raises(ConnectionError):
        Model(url)(rl.ones(1))
    assert len(calls) == 10 and waits == [2**n / 1000 for n in range(1, 10)]
    with mock(lambda handler: handler.send_error(500)) as url, pytest.raises(RemoteError):
        Model(url)(rl.ones(1))
    with mock(lambda _: time.sleep(0.3)) as url, pytest.raises(TimeoutError, match="silent"):
        Model(url, timeout=0.1)(rl.ones(1))
    assert len(waits) == 9


@pytest.mark.parametrize("rest", [b"\r\n<html>a page</html>", b"Content-Type: text/json\r\n\r\n{"])
def test_a_malformed_reply_raises(rest):
    with mock(lambda handler: handler.wfile.write(b"HTTP/1.0 200 OK\r\n" + rest)) as url:
        with pytest.raises(RemoteError, match="malformed reply"):
            fetch(url, rl.ones(1))


def test_https_checks_the_certificate(tmp_path, monkeypatch):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    options = "req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    command = ["openssl", *options.split(), "-keyout", key, "-out", certificate]
    subprocess.run(command, check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    with mock(echo, tls) as url, pytest.raises(ssl.SSLCertVerificationError):
        fetch(url, rl.ones(1))
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    with mock(echo, tls) as url:
        assert fetch(url, x := rl.rand(10**5)).equal(x)
