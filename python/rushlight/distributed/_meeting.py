"""A rank's side of the broker: from an `init_method` to the variables that MPI needs."""

import contextlib
import ipaddress
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
import urllib.parse
from collections.abc import Iterator
from typing import Any

from rushlight._files.replacing import replacing
from rushlight.distributed import _broker, _libmpi
from rushlight.distributed._errors import DistNetworkError

_Address = tuple[str, int]
_DETACHED: dict[str, Any] = {
    "stdin": subprocess.DEVNULL,
    "stdout": subprocess.DEVNULL,
    "stderr": subprocess.DEVNULL,
    "start_new_session": True,
}


def required_variable(name: str) -> str:
    if value := os.environ.get(name):
        return value
    raise ValueError(
        f"init_process_group: the environment variable {name} is expected, but not set; start the "
        "script with `python -m rushlight.distributed.run` or with mpirun"
    )


def _place(init_method: str) -> _Address | str:
    """The broker's address, or the path of a file that will hold its port."""
    url = urllib.parse.urlsplit(init_method)
    if url.scheme == "env":
        return required_variable("MASTER_ADDR"), int(required_variable("MASTER_PORT"))
    if url.scheme == "tcp" and url.hostname and url.port:
        return url.hostname, url.port
    if url.scheme == "file" and url.path:
        return urllib.parse.unquote(url.path)
    raise ValueError(
        f"init_process_group: init_method is {init_method!r}; expected env://, tcp://HOST:PORT or "
        "file://PATH"
    )


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    # A machine often resolves its own name to an address that no other can reach.
    is_name = family == socket.AF_INET and not host.replace(".", "").isdigit()
    interface = "" if is_name and not _is_loopback(host) else host
    return socket.create_server((interface, port), family=family, backlog=4096)


def _start_broker(place: _Address | str, size: int, timeout: float) -> None:
    host, port = ("127.0.0.1", 0) if isinstance(place, str) else place
    try:
        listener = _listen(host, port)
    except OSError as error:
        raise DistNetworkError(f"rank 0 cannot listen on {host}:{port}: {error}") from None
    with listener:
        interface, port = listener.getsockname()[:2]
        own = "127.0.0.1" if interface == "0.0.0.0" else interface, port
        arguments = [str(listener.fileno()), str(size), str(timeout), _libmpi.launcher()]
        subprocess.run(
            [sys.executable, "-IS", _broker.__file__, "broker", *arguments],
            env=_broker.environment_for_helpers(own),
            pass_fds=[listener.fileno()],
            check=True,
            **_DETACHED,
        )
    if isinstance(place, str):
        with replacing(place) as file:
            file.write(str(port).encode())


def _connect(place: _Address | str, timeout: float) -> socket.socket:
    deadline = time.monotonic() + timeout
    while True:
        try:
            address = place
            if isinstance(address, str):
                with open(address) as file:
                    address = "127.0.0.1", int(file.read())
            connection = socket.create_connection(address, timeout=min(timeout, 10))
            # Calling a free local port again and again can connect a socket to itself.
            if connection.getsockname() != connection.getpeername():
                return connection
            connection.close()
        except (OSError, ValueError) as error:
            if time.monotonic() > deadline:
                problem = f"rank 0 was not found at {place} within {timeout:g} s: {error}"
                raise DistNetworkError(problem) from None
        time.sleep(0.05)


def _start_daemon(name: str, arguments: list[str], broker: _Address) -> None:
    folders = os.path.dirname(_libmpi.launcher()) + os.pathsep + os.environ.get("PATH", "")
    program = shutil.which(name, path=folders) if name in _broker.DAEMONS else None
    if not program:
        raise DistNetworkError(f"{name} was not found: every machine needs rank 0's kind of MPI")
    environment = _broker.environment_for_helpers(broker)
    if os.path.isdir("/dev/shm") and name != "hydra_pmi_proxy":
        environment["RUSHLIGHT_BROKER_MEMORY"] = tempfile.mkdtemp("", "rushlight-", "/dev/shm")
    subprocess.Popen([program, *arguments], env=environment, **_DETACHED)


def messages(link: _broker.Link) -> Iterator[dict[str, Any]]:
    while (received := link.receive()) is not None:
        yield from received


def meet(
    init_method: str, rank: int, size: int, timeout: float
) -> tuple[dict[str, str], _broker.Link]:
    """Wait for all ranks. Gives the variables of this one's seat, and its link to the broker."""
    place = _place(init_method)
    _libmpi.launcher()
    if rank == 0:
        _start_broker(place, size, timeout)
    link = _broker.Link(_connect(place, timeout))
    try:
        link.socket.settimeout(timeout + 5)
        link.send(protocol=_broker.PROTOCOL, rank=rank, size=size)
        for message in messages(link):
            if "seat" in message:
                link.socket.settimeout(None)
                seat = message["seat"].items()
                return {k: v for k, v in seat if k.startswith(_broker.MPI_PREFIXES)}, link
            if "daemon" not in message:
                raise DistNetworkError(f"init_process_group: {message.get('error')}")
            name, *arguments = message["daemon"]
            _start_daemon(name, arguments, link.socket.getpeername()[:2])
        raise DistNetworkError(
            f"init_process_group: what listens at {place} is not a living rank 0"
        )
    except BaseException:
        link.socket.close()
        raise
    finally:
        if rank == 0 and isinstance(place, str):
            with contextlib.suppress(OSError):
                os.remove(place)


def number_machine(place: _Address, count: int, timeout: float) -> int:
    """This launcher's number: 0 if it can listen at `place`, else by order of arrival."""
    try:
        _listen(socket.getaddrinfo(place[0], None)[0][4][0], 0).close()  # type: ignore[arg-type]
        listener = _listen(*place)
    except OSError:
        with _connect(place, timeout) as connection:
            connection.settimeout(timeout)
            if number := next(messages(_broker.Link(connection)), {}).get("machine"):
                return int(number)
        raise DistNetworkError(f"the launcher at {place} gave this machine no number") from None
    with listener:
        listener.settimeout(timeout)
        others = [_broker.Link(listener.accept()[0]) for _ in range(count - 1)]
    for number, link in enumerate(others, 1):  # The port is free by now, for rank 0.
        link.send(machine=number)
        link.socket.close()
    return 0
