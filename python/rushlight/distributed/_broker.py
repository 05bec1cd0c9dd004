"""Lets processes that mpirun did not start join one MPI job. A script, so that it starts quickly.

Rank 0 runs the *broker* on the job's port. Once every rank has connected, the broker has mpirun
start one idle *seat* for each, and sends each rank the variables with which its seat would have
reached MPI. For another machine mpirun calls the *relay* in place of ssh, and a rank there starts
its own copy of MPI's daemon. Afterwards the broker only tells the ranks if one of them is lost.

Messages are lines of JSON.
"""

import contextlib
import ipaddress
import json
import os
import selectors
import shlex
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from typing import Any

PROTOCOL = 1
DAEMONS = ("orted", "prted", "hydra_pmi_proxy")
MPI_PREFIXES = ("OMPI_", "OPAL_", "ORTE_", "PRTE_", "PMIX_", "PMI_", "MPIR_", "MPI_LOCAL", "HYDI_")
_LONGEST_MESSAGE = 1 << 20
_RUN_THIS = 'exec "$RUSHLIGHT_BROKER_PYTHON" -IS "$RUSHLIGHT_BROKER_SCRIPT"'


class Link:
    """A connection that carries messages, and notices within a minute that its peer is gone."""

    def __init__(self, connection: socket.socket) -> None:
        self.socket, self._received = connection, b""
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
        for option, value in (("TCP_KEEPIDLE", 20), ("TCP_KEEPINTVL", 5), ("TCP_KEEPCNT", 6)):
            if hasattr(socket, option):
                connection.setsockopt(socket.IPPROTO_TCP, getattr(socket, option), value)

    def fileno(self) -> int:
        return self.socket.fileno()

    def send(self, **message: Any) -> None:
        with contextlib.suppress(OSError):  # The next `receive` finds that the peer is gone.
            self.socket.sendall(json.dumps(message).encode() + b"\n")

    def receive(self) -> list[dict[str, Any]] | None:
        """The messages that one read completes. `None` if the peer is gone, or is a stranger."""
        try:
            data = self.socket.recv(65536)
            *lines, self._received = (self._received + data).split(b"\n")
            messages = [dict(json.loads(line)) for line in lines]
        except (OSError, TypeError, ValueError, RecursionError):
            return None
        return messages if data and len(self._received) < _LONGEST_MESSAGE else None


def environment_for_helpers(address: tuple[str, int]) -> dict[str, str]:
    """This process's variables, and those by which a seat or a relay finds the broker."""
    is_in_a_job = "PMIX_RANK" in os.environ or "PMI_RANK" in os.environ
    kept = {k: v for k, v in os.environ.items() if not (is_in_a_job and k.startswith(MPI_PREFIXES))}
    return kept | {
        "RUSHLIGHT_BROKER_PYTHON": sys.executable,
        "RUSHLIGHT_BROKER_SCRIPT": os.path.abspath(__file__),
        "RUSHLIGHT_BROKER_ADDRESS": json.dumps(address),
    }


def _launch_command(
    mpirun: str, hosts: dict[str, list[int]], relay: str
) -> tuple[list[str], dict[str, str]]:
    """The command that starts the seats, and settings that the user's own override."""
    slots = ",".join(f"{host}:{len(ranks)}" for host, ranks in hosts.items())
    seats = ["-n", str(sum(map(len, hosts.values()))), "sh", "-c", f"{_RUN_THIS} seat"]
    if b"HYDRA" in subprocess.run([mpirun, "--version"], capture_output=True).stdout:
        options = ["-pmi-port", "-genvnone", "-launcher", "rsh", "-launcher-exec", relay]
        own_address = os.environ.get("RUSHLIGHT_BROKER_SEEN_AS") if len(hosts) > 1 else None
        options += ["-localhost", own_address or "localhost"]
        return [mpirun, *options, "-hosts", slots, *seats], {}
    settings = {
        "OMPI_MCA_plm_rsh_agent": relay,
        "OMPI_MCA_plm_rsh_no_tree_spawn": "1",
        "PRTE_MCA_plm_ssh_agent": relay,
        "PRTE_MCA_plm_ssh_no_tree_spawn": "1",
        # The ranks have been placed already, so a scheduler's allocation must not be consulted.
        "OMPI_MCA_plm": "rsh",
        "OMPI_MCA_ras": "^slurm,gridengine,tm,lsf",
    }
    if len(hosts) == 1:
        settings |= {"OMPI_MCA_oob_tcp_if_include": "lo0" if sys.platform == "darwin" else "lo"}
        settings |= {"OMPI_MCA_pml": "ob1", "OMPI_MCA_btl": "self,vader"}
    options = ["--allow-run-as-root", "--bind-to", "none", "--host", slots]
    return [mpirun, *options, *seats], settings


class _Failure(Exception):
    pass


class _Broker:
    def __init__(self, listener: socket.socket, size: int, mpirun: str, folder: str) -> None:
        self._listener, self._size, self._mpirun, self._folder = listener, size, mpirun, folder
        self._selector = selectors.DefaultSelector()
        self._selector.register(listener, selectors.EVENT_READ)
        self._ranks: dict[Link, int] = {}
        self._hosts: dict[str, list[int]] = {"localhost": []}
        self._finished: set[int] = set()
        self._seated = 0
        self._job: subprocess.Popen[bytes] | None = None
        self._log = os.path.join(folder, "log")
        self._is_over = False

    def run(self, timeout: float) -> None:
        deadline = time.monotonic() + timeout
        try:
            while not self._is_over:
                for key, _ in self._selector.select(0.2):
                    self._attend(key.fileobj)
                if self._seated < self._size:
                    self._check_start(deadline, timeout)
        except (_Failure, OSError) as failure:
            for link in self._ranks:
                link.send(error=str(failure))
        finally:
            self._close()

    def _check_start(self, deadline: float, timeout: float) -> None:
        if self._job and (self._job.poll() is not None or time.monotonic() > deadline):
            with open(self._log, errors="replace") as log:
                raise _Failure(f"{self._mpirun} could not start the job:\n{log.read(4000)}")
        if time.monotonic() > deadline:
            absent = sorted(set(range(self._size)) - set(self._ranks.values()))
            raise _Failure(f"ranks {absent} did not join within {timeout:g} s")

    def _attend(self, source: Any) -> None:
        if source is self._listener:
            with contextlib.suppress(OSError):
                self._selector.register(Link(source.accept()[0]), selectors.EVENT_READ)
            return
        messages = source.receive()
        if messages is None:
            self._drop(source)
        for message in messages or ():
            if source in self._ranks:
                self._finished.add(self._ranks[source])
            elif message.get("protocol") != PROTOCOL:
                source.send(error="this port belongs to another version of Rushlight")
            elif "rank" in message:
                self._admit(source, message["rank"], message.get("size"))
            elif "seat" in message and self._job:
                self._pass_seat(message["seat"])
            elif "relay" in message and self._job:
                self._pass_daemon(message["relay"])

    def _drop(self, link: Link) -> None:
        self._selector.unregister(link)
        link.socket.close()
        if (rank := self._ranks.pop(link, None)) is None:
            return
        if self._seated < self._size:
            raise _Failure(f"rank {rank} ended before the job had started")
        for other in self._ranks if rank not in self._finished else ():
            other.send(lost=rank)
        self._is_over = not self._ranks

    def _admit(self, link: Link, rank: Any, size: Any) -> None:
        if size != self._size or rank not in range(self._size):
            raise _Failure(f"rank {rank} has world_size {size}, but rank 0 has {self._size}")
        if rank in self._ranks.values():
            return link.send(error=f"rank {rank} has joined already: is the port another job's?")
        self._ranks[link] = rank
        own, peer = link.socket.getsockname()[0], link.socket.getpeername()[0]
        is_local = own == peer or ipaddress.ip_address(peer).is_loopback
        self._hosts.setdefault("localhost" if is_local else peer, []).append(rank)
        if not is_local:
            os.environ["RUSHLIGHT_BROKER_SEEN_AS"] = own
        if len(self._ranks) == self._size:
            self._start_job()

    def _start_job(self) -> None:
        relay = os.path.join(self._folder, "relay")
        with open(os.open(relay, os.O_WRONLY | os.O_CREAT, 0o700), "w") as file:
            file.write(f'#!/bin/sh\n{_RUN_THIS} relay "$@"\n')
        command, settings = _launch_command(self._mpirun, self._hosts, relay)
        with open(self._log, "wb") as log:
            environment = settings | dict(os.environ)
            self._job = subprocess.Popen(command, env=environment, stdout=log, stderr=log)

    def _tell(self, rank: int, **message: Any) -> None:
        next(link for link, its_rank in self._ranks.items() if its_rank == rank).send(**message)

    def _pass_seat(self, variables: dict[str, str]) -> None:
        place = int(variables.get("OMPI_COMM_WORLD_RANK") or variables["PMI_ID"])
        self._tell(
            [rank for ranks in self._hosts.values() for rank in ranks][place], seat=variables
        )
        self._seated += 1
        if self._seated == self._size:  # The next job may want the port.
            self._selector.unregister(self._listener)
            self._listener.close()

    def _pass_daemon(self, arguments: list[str]) -> None:
        words = shlex.split(" ".join(arguments))
        host = next(word for word in words if word in self._hosts)
        start = next(i for i, word in enumerate(words) if os.path.basename(word) in DAEMONS)
        daemon = [os.path.basename(words[start]), *(x for x in words[start + 1 :] if x != ")")]
        self._tell(self._hosts[host][0], daemon=daemon)

    def _close(self) -> None:
        """The seats end when their connections do, and mpirun with them."""
        for key in list(self._selector.get_map().values()):
            os.close(key.fd)
        if self._job:
            try:
                self._job.wait(5)
            except subprocess.TimeoutExpired:
                self._job.terminate()


def _report_and_wait(**message: Any) -> None:
    link = Link(socket.create_connection(tuple(json.loads(os.environ["RUSHLIGHT_BROKER_ADDRESS"]))))
    link.send(protocol=PROTOCOL, **message)
    link.receive()


def _hold_seat() -> None:
    variables = {k: v for k, v in os.environ.items() if k.startswith(MPI_PREFIXES)}
    # Open MPI names its shared memory after the host, a name that containers may have in common.
    if folder := os.environ.get("RUSHLIGHT_BROKER_MEMORY"):
        variables |= {f"OMPI_MCA_btl_{name}_backing_directory": folder for name in ("vader", "sm")}
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    try:
        _report_and_wait(seat=variables)
    finally:
        if folder:
            shutil.rmtree(folder, ignore_errors=True)


def _main(role: str, *arguments: str) -> None:
    if role == "seat":
        _hold_seat()
    elif role == "relay":
        _report_and_wait(relay=arguments)
    else:
        descriptor, size, timeout, mpirun = arguments
        if sys.platform != "win32" and os.fork():  # Rank 0 then has no child to wait for.
            os._exit(0)
        with tempfile.TemporaryDirectory(prefix="rushlight-") as folder:
            listener = socket.socket(fileno=int(descriptor))
            _Broker(listener, int(size), mpirun, folder).run(float(timeout))


if __name__ == "__main__":
    _main(*sys.argv[1:])
