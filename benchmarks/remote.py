"""Times `remote` beside plain HTTP on loopback, then has 64 clients train one served model.

With `--server node` those clients train Node's server; benchmarks/js/remote.js times that one.
"""

import argparse
import contextlib
import http.client
import http.server
import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import rushlight as rl

SERVED = Path(__file__).parent.parent / "tests" / "remote" / "served"
COMMANDS = {"python": [sys.executable, f"{SERVED}.py"], "node": ["node", f"{SERVED}.js"]}
CLIENTS = 64


class PlainEcho(http.server.BaseHTTPRequestHandler):
    protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response_only(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        if body:
            self.wfile.write(body)


@contextlib.contextmanager
def started(*command: str) -> Iterator[tuple[str, int]]:
    """A server's URL and process id."""
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process.stdout.readline().strip(), process.pid
        finally:
            process.kill()


def medians(rounds: int, *actions: Callable[[], object]) -> list[float]:
    """The seconds of each action. They take turns."""
    times: list[list[float]] = [[] for _ in actions]
    for _ in range(rounds):
        for action, taken in zip(actions, times, strict=True):
            start = time.perf_counter()
            action()
            taken.append(time.perf_counter() - start)
    return [*map(statistics.median, times)]


def compare(url: str, plain_url: str) -> None:
    connection = http.client.HTTPConnection(plain_url.removeprefix("http://"))

    def plain(body: bytes) -> Callable[[], object]:
        return lambda: (connection.request("POST", "/", body), connection.getresponse().read())

    def ours(tensor: rl.Tensor | None) -> Callable[[], object]:
        return lambda: rl.remote.fetch(f"{url}/echo", tensor)

    bare, empty, small = medians(3000, plain(b""), ours(None), ours(rl.rand(16)))
    print(f"empty: plain HTTP {bare * 1e6:.0f} us, remote {empty * 1e6:.0f} us")
    print(f"16 floats: {small * 1e6:.0f} us, {small / empty:.2f}x empty, {small / bare:.2f}x plain")
    bare, large = medians(11, plain(os.urandom(1 << 26)), ours(rl.rand(1 << 24)))
    print(f"64 MiB and back: plain {bare * 1e3:.0f} ms, remote {large * 1e3:.0f} ms")


def resident_mib(pid: int) -> float:
    return (
        int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 2**20
    )


def soak(url: str, pid: int, seconds: float) -> None:
    """Each update lowers the one weight by exactly 1."""
    deadline = time.monotonic() + seconds

    def train(number: int) -> int:
        far, steps = rl.remote.Model(url, id=str(number)), 0
        while time.monotonic() < deadline:
            far(rl.ones(1)).backward()
            steps += 1
        return steps

    with ThreadPoolExecutor(CLIENTS) as pool:
        counts, sizes = pool.map(train, range(CLIENTS)), []
        for _ in range(6):
            time.sleep(seconds / 6)
            sizes.append(f"{resident_mib(pid):.1f}")
        steps = sum(counts)
    weight, status = rl.remote.fetch(f"{url}/state").item(), rl.remote.fetch(f"{url}/status")
    print(f"{CLIENTS} clients took {steps} steps; the weight is {weight:.0f}; {status}")
    print("the server's resident MiB:", *sizes)
    assert steps == -weight == status["updates"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--server", choices=COMMANDS, default="python")
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--be-plain", action="store_true", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.be_plain:
        server = http.server.HTTPServer(("127.0.0.1", 0), PlainEcho)
        print(f"http://127.0.0.1:{server.server_port}", flush=True)
        server.serve_forever()
    command = *COMMANDS[args.server], json.dumps({"port": 0, "kind": "counter"})
    if args.server == "python":
        with started(*command) as ours, started(sys.executable, __file__, "--be-plain") as plain:
            compare(ours[0], plain[0])
    if args.seconds:
        with started(*command) as (url, pid):
            soak(url, pid, args.seconds)


if __name__ == "__main__":
    main()
