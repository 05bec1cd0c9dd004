"""Training through a served model, against the same model in this process."""

import contextlib
import re
import shutil
import socket
import socketserver
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from served import build

import rushlight as rl
from rushlight.remote import Model, RemoteError, fetch
from rushlight.testing import assert_close

FIXTURES = Path(__file__).parent.parent / "fixtures"
X = rl.linspace(-1, 2, 24).view(6, 4).sin()


def state(model):
    return rl.cat([x.flatten().float() for x in model.state_dict().values()])


def status(server):
    return fetch(f"{server.url}/status")


def update(optimizer):
    optimizer.step()
    optimizer.zero_grad()


def train_both(server, loss, kind="plain", steps=3, local=None):
    """Gives the local model and its optimizer, after checking each gradient and the weights."""
    far, (model, optimizer) = Model(server.url), local or build(kind)
    for _ in range(steps):
        here, there = X.clone().requires_grad_(), X.clone().requires_grad_()
        loss(far, there).backward()
        loss(model, here).backward()
        update(optimizer)
        assert_close(there.grad, here.grad)
    assert_close(fetch(f"{server.url}/state"), state(model))
    return model, optimizer


def simple(model, x):
    return model(x).square().mean()


@pytest.mark.parametrize(
    "loss",
    [
        simple,
        lambda model, x: simple(model, x.detach()) + x.sum(),
        lambda model, x: (model(x) * model(model(x).repeat(1, 2))).mean(),
        lambda model, x: (model(x), simple(model, x))[1],
    ],
    ids=["once", "input needs no gradient", "three times", "one call unused"],
)
def test_a_backward_pass_is_one_update(start, loss):
    train_both(server := start(), loss)
    assert status(server)["updates"] == 3


def test_calls_that_must_change_nothing(start, device):
    server, (model, _) = start(kind="stateful"), build("stateful")
    far, x = Model(f"{server.url}/forward").eval(), X.to(device, copy=True).requires_grad_()
    model.eval().to(device)
    with rl.no_grad():
        assert_close(far(x), model(x))
    assert_close(rl.autograd.grad(simple(far, x), x), rl.autograd.grad(simple(model, x), x))
    simple(far.requires_grad_(False), x).backward()
    assert status(server) == {"updates": 0, "late": 0, "graphs": 0}
    assert_close(fetch(f"{server.url}/state"), state(model).cpu())


def test_a_late_gradient_is_taken_at_the_present_weights(start):
    server, x = start(kind="stateful"), X.clone().requires_grad_()
    late = Model(server.url, id="slow")(x)
    simple(Model(server.url, id="quick"), X * 2).backward()
    late.sum().backward()

    model, optimizer = build("stateful")
    masks, expected = rl.get_rng_state(), X.clone().requires_grad_()
    model(X)
    simple(model, X * 2).backward()
    update(optimizer)
    statistics = {name: value.clone() for name, value in model.named_buffers()}
    rl.set_rng_state(masks)
    model(expected).sum().backward()
    update(optimizer)
    model.load_state_dict(statistics, strict=False)
    assert_close(x.grad, expected.grad)
    assert_close(fetch(f"{server.url}/state"), state(model))
    assert status(server) == {"updates": 2, "late": 1, "graphs": 0}


def test_a_gradient_past_max_staleness_is_refused(start):
    far = Model((server := start(max_staleness=1)).url)
    first, second, third = (simple(far, X) for _ in range(3))
    first.backward()
    second.backward()
    with pytest.raises(RemoteError, match="409: the weights have had 2 updates"):
        third.backward()
    assert status(server)["updates"] == 2


def test_max_staleness_holds_between_a_gradient_and_its_update(start):
    server, x = start(max_staleness=0), X.clone().requires_grad_()
    far = Model(server.url)
    x.register_hook(lambda _: fetch(f"{server.url}/optimize", rl.ones(6, 2), id="other"))
    fetch(f"{server.url}/forward", X, id="other")
    with pytest.raises(RemoteError, match="409"):
        (far(x) + far(x)).sum().backward()
    assert status(server)["updates"] == 1


def test_a_client_that_never_calls_backward_loses_only_its_own_graphs(start):
    server = start(max_graphs=4)
    patient, hoarder = simple(Model(server.url, id="patient"), X), Model(server.url, id="hoarder")
    hoard = [simple(hoarder, X) for _ in range(20)]
    assert status(server)["graphs"] == 4
    patient.backward()
    with pytest.raises(RemoteError, match="410: the graph of that forward pass is gone"):
        hoard[0].backward()
    del hoard
    with rl.no_grad():
        hoarder(X)
    assert status(server) == {"updates": 1, "late": 0, "graphs": 0}


def test_graphs_expire(start):
    server = start(max_graph_age=0.2)
    loss = simple(Model(server.url), X)
    while status(server)["graphs"]:
        time.sleep(0.05)
    with pytest.raises(RemoteError, match="410"):
        loss.backward()


def test_bad_shapes_leave_the_server_working(start):
    server = start()
    with pytest.raises(RemoteError, match="500: .*cannot"):
        Model(server.url)(rl.ones(5))
    fetch(f"{server.url}/forward", X)
    with pytest.raises(RemoteError, match="400: the gradient is .* but the output was"):
        fetch(f"{server.url}/optimize", X)
    train_both(server, simple)


def test_64_clients_lose_no_update(start):
    server = start(kind="counter")

    def train(number):
        far = Model(server.url, id=str(number))
        for _ in range(10):
            far(rl.tensor([number + 1.0])).backward()

    with ThreadPoolExecutor(64) as pool:
        list(pool.map(train, range(64)))
    assert fetch(f"{server.url}/state") == -10 * sum(range(1, 65))
    assert (status(server)["updates"], status(server)["graphs"]) == (640, 0)


@contextlib.contextmanager
def losing_replies(port):
    """A proxy that hangs up in place of every other reply. Gives its URL and the bodies."""
    replies = []

    class Proxy(socketserver.BaseRequestHandler):
        def handle(self):
            with socket.create_connection(("127.0.0.1", port)) as server:
                threading.Thread(target=self.forward, args=(server,), daemon=True).start()
                while reply := server.recv(1 << 16):
                    replies.append(reply.partition(b"\r\n\r\n")[2])
                    if len(replies) % 2:
                        return self.request.shutdown(socket.SHUT_RDWR)
                    self.request.sendall(reply)

        def forward(self, server):
            with contextlib.suppress(OSError):
                while data := self.request.recv(1 << 16):
                    server.sendall(data)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Proxy) as proxy:
        proxy.daemon_threads = True
        threading.Thread(target=proxy.serve_forever, args=(0.01,)).start()
        try:
            yield f"http://127.0.0.1:{proxy.server_address[1]}", replies
        finally:
            proxy.shutdown()


def test_a_lost_reply_is_asked_for_again_and_applies_nothing_twice(start):
    server = start(kind="stateful")
    with losing_replies(server.port) as (server.url, replies):
        train_both(server, simple, "stateful")
        assert status(server)["updates"] == 3
    assert len(replies) >= 12 and replies[::2] == replies[1::2]


def test_a_server_killed_in_mid_step_resumes_from_its_checkpoint(start, tmp_path):
    options = {"checkpoint": str(tmp_path / "state.pt")}
    local = train_both(first := start(**options), simple)
    lost = simple(Model(first.url), X)
    first.kill()
    first.wait()

    second = start(**options, port=first.port, dies_in_update=True)
    with pytest.raises(RemoteError, match="410: .* the server has restarted"):
        lost.backward()
    with pytest.raises(ConnectionError, match="(?s)no answer from .* may or may not have applied"):
        simple(Model(second.url), X).backward()
    errors = []
    assert Model(second.url, on_error=lambda error: errors.append(error) or X)(X) is X
    assert isinstance(errors[0], ConnectionError)

    train_both(third := start(**options), simple, local=local)
    assert status(third)["updates"] == 6


def test_the_first_checkpoint_format_still_resumes(start, tmp_path):
    name = {"python": "served_model_1.pt", "node": "served_model_1.safetensors"}[start.language]
    server, (model, optimizer) = start(checkpoint=shutil.copy(FIXTURES / name, tmp_path)), build()
    for _ in range(3):
        simple(model, X).backward()
        update(optimizer)
    train_both(server, simple, local=(model, optimizer))


def test_servers_chain(start):
    inner, (model, optimizer), x = start(), build(), X.clone().requires_grad_()
    with rl.remote.serve_model(
        rl.nn.Sequential(rl.nn.ReLU(True), Model(inner.url)), port=0
    ) as outer:
        simple(Model(outer.url), x).backward()
    simple(model, (here := X.clone().requires_grad_()).relu()).backward()
    update(optimizer)
    assert_close((x.grad, fetch(f"{inner.url}/state")), (here.grad, state(model)))


def test_a_servers_figures_merge_by_its_id(start):
    far = Model((server := start()).url, statistics=True)
    with rl.profiler.profile() as recorded:
        for _ in range(2):
            simple(far, X).backward()
    [(name, remote)] = recorded.summary().remotes.items()
    assert name.endswith(f":{server.pid}") and remote.total.seconds > 0
    # Forward has two products; backward has three, since X needs no gradient.
    products = [x for name, x in remote.by_op.items() if re.search("(?i)linear|matmul|mm", name)]
    assert sum(x.flops for x in products) == 2 * 2 * 6 * (2 * 4 * 8 + 3 * 8 * 2)
