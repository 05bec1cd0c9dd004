"""`python -m rushlight.distributed.run`: starts this machine's ranks, as `torchrun` does."""

import argparse
import contextlib
import ctypes
import os
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
import uuid
from collections.abc import Sequence
from typing import IO, Any

import rushlight as rl
from rushlight.distributed import _meeting
from rushlight.distributed._errors import DistError

_PATIENCE = 10  # Seconds between asking a rank to end and killing it.
_SECONDS_TO_MEET = 600
_SET_PARENT_DEATH_SIGNAL = 1
_prctl = ctypes.CDLL(None).prctl if sys.platform == "linux" else None


def get_args_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("python -m rushlight.distributed.run", description=__doc__)

    def option(name: str, text: str, *short: str, **settings: Any) -> None:
        spellings = dict.fromkeys([*short, f"--{name}", f"--{name.replace('-', '_')}"])
        default = os.environ.get(f"PET_{name.replace('-', '_').upper()}")
        if default is not None and "action" not in settings:
            settings["default"] = default
        parser.add_argument(*spellings, help=text, **settings)

    option("nproc-per-node", "ranks on this machine: a number, cpu, gpu or auto", default="1")
    option("nnodes", "the number of machines, each of which runs this command", default="1")
    option("node-rank", "this machine's number, from 0", type=int)
    option("master-addr", "the address of machine 0", default="127.0.0.1")
    option("master-port", "a free port there; by default 29500, or any for one machine", type=int)
    option("rdzv-endpoint", "both of those, as HOST:PORT", default="")
    option(
        "rdzv-backend",
        "c10d numbers the machines as they arrive",
        choices=["static", "c10d"],
        default="static",
    )
    option("rdzv-id", "the value of TORCHELASTIC_RUN_ID", default="none")
    option("standalone", "one machine, on a free port", action="store_true")
    option("max-restarts", "how often to start again after a rank fails", type=int, default=0)
    option("monitor-interval", "seconds between looks at the ranks", type=float, default=0.05)
    option("role", "the value of ROLE_NAME", default="default")
    option("log-dir", "where the next two write each rank's RANK.stdout.log and RANK.stderr.log")
    streams = {"type": int, "choices": range(4), "default": 0}
    option("redirects", "send output (1), errors (2) or both (3) to files", "-r", **streams)
    option("tee", "the same, and show them too", "-t", **streams)
    option("local-ranks-filter", "show only these local ranks' tee, as in 0,2", default="")
    option("module", "run a module, as python -m does", "-m", action="store_true")
    option("no-python", "run a program that is not a Python script", action="store_true")
    parser.add_argument("training_script")
    parser.add_argument("training_script_args", nargs=argparse.REMAINDER)
    return parser


def _ranks_here(choice: str) -> int:
    if choice in ("gpu", "auto") and (cards := rl.cuda.device_count()):
        return cards
    if choice in ("cpu", "auto"):
        return os.cpu_count() or 1
    if not choice.isdecimal() or int(choice) < 1:
        problem = "there is no GPU" if choice == "gpu" else "expected a number, cpu, gpu or auto"
        raise ValueError(f"--nproc-per-node {choice}: {problem}")
    return int(choice)


def _machines(args: argparse.Namespace) -> int:
    counts = set(str(args.nnodes).split(":"))
    if len(counts) > 1 or not (count := counts.pop()).isdecimal() or int(count) < 1:
        raise ValueError(f"--nnodes {args.nnodes}: expected one number, since jobs are not elastic")
    if args.standalone and int(count) > 1:
        raise ValueError("--standalone is for one machine")
    is_numbered_later = args.node_rank is None and args.rdzv_backend == "c10d"
    if int(count) > 1 and args.node_rank not in range(int(count)) and not is_numbered_later:
        raise ValueError(f"--nnodes {count} needs --node-rank, from 0 to {int(count) - 1}")
    return int(count)


def _master(args: argparse.Namespace, machines: int) -> tuple[str, int]:
    host, port = args.master_addr, args.master_port
    if args.rdzv_endpoint:
        host, colon, tail = args.rdzv_endpoint.rpartition(":")
        host, port = (host.strip("[]"), int(tail)) if colon else (tail, 29400)
    if args.standalone:
        host, port = "127.0.0.1", 0
    if not port and machines == 1:
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
    return host, port or 29500


def _environments(args: argparse.Namespace, restarts: int) -> list[dict[str, str]]:
    here, machines = _ranks_here(str(args.nproc_per_node)), _machines(args)
    machine, (host, port) = args.node_rank if machines > 1 else 0, _master(args, machines)
    if machine is None:
        machine = _meeting.number_machine((host, port), machines, _SECONDS_TO_MEET)
    shared = {
        "MASTER_ADDR": host,
        "MASTER_PORT": port,
        "WORLD_SIZE": here * machines,
        "ROLE_WORLD_SIZE": here * machines,
        "LOCAL_WORLD_SIZE": here,
        "GROUP_RANK": machine,
        "GROUP_WORLD_SIZE": machines,
        "ROLE_NAME": args.role,
        "TORCHELASTIC_RUN_ID": uuid.uuid4() if args.standalone else args.rdzv_id,
        "TORCHELASTIC_RESTART_COUNT": restarts,
        "TORCHELASTIC_MAX_RESTARTS": args.max_restarts,
    }
    if here > 1:
        shared["OMP_NUM_THREADS"] = os.environ.get("OMP_NUM_THREADS", 1)
    own = (
        {"LOCAL_RANK": local, "RANK": rank, "ROLE_RANK": rank}
        for local, rank in enumerate(range(machine * here, (machine + 1) * here))
    )
    return [os.environ | {name: str(x) for name, x in (shared | each).items()} for each in own]


def _command(args: argparse.Namespace, local_rank: str) -> list[str]:
    python = [sys.executable, "-u", "-m", "rushlight", *["-m"] * args.module]
    own = [] if getattr(args, "use_env", True) else [f"--local-rank={local_rank}"]
    return [*python * (not args.no_python), args.training_script, *own, *args.training_script_args]


def _copy_lines(source: IO[bytes], path: str, shown: IO[bytes] | None, prefix: bytes) -> None:
    with source, open(path, "ab", buffering=0) as file:
        for line in source:
            file.write(line)
            if shown:
                shown.write(prefix + line)
                shown.flush()


def _start(args: argparse.Namespace, variables: dict[str, str]) -> "subprocess.Popen[bytes]":
    local, streams = variables["LOCAL_RANK"], {1: "stdout", 2: "stderr"}
    logged = {bit: name for bit, name in streams.items() if bit & (args.redirects | args.tee)}
    pipes: dict[str, Any] = dict.fromkeys(logged.values(), subprocess.PIPE)
    command = _command(args, local)
    process = subprocess.Popen(command, env=variables, preexec_fn=_end_with_launcher, **pipes)
    for bit, name in logged.items():
        is_shown = bit & args.tee and local in (args.local_ranks_filter or local).split(",")
        path = os.path.join(args.log_dir, f"{variables['RANK']}.{name}.log")
        places = getattr(process, name), path, getattr(sys, name).buffer if is_shown else None
        threading.Thread(
            target=_copy_lines, args=(*places, f"[{args.role}{local}]:".encode())
        ).start()
    return process


def _end_with_launcher() -> None:
    """Ranks must not outlive a launcher that is killed."""
    if sys.platform == "linux" and _prctl:
        _prctl(_SET_PARENT_DEATH_SIGNAL, signal.SIGKILL)


def _stop(processes: Sequence["subprocess.Popen[bytes]"]) -> None:
    for process in processes:
        process.terminate()
    deadline = time.monotonic() + _PATIENCE
    for process in processes:
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(max(0, deadline - time.monotonic()))
        process.kill()
        process.wait()


def _attempt(args: argparse.Namespace, restarts: int) -> list[str]:
    """Run the ranks until all have ended or one has failed. Gives the failures."""
    ranks: dict[str, subprocess.Popen[bytes]] = {}
    try:
        for variables in _environments(args, restarts):
            ranks[variables["RANK"]] = _start(args, variables)
        while None in (codes := [x.poll() for x in ranks.values()]) and not any(codes):
            time.sleep(args.monitor_interval)
    finally:
        _stop(list(ranks.values()))
    return [
        f"rank {rank} exited with code {code}"
        if code > 0
        else f"rank {rank} was killed by signal {-code} ({signal.strsignal(-code)})"
        for rank, code in zip(ranks, codes, strict=True)
        if code
    ]


def run(args: argparse.Namespace) -> None:
    rl.install()
    if args.redirects or args.tee:
        args.log_dir = args.log_dir or tempfile.mkdtemp(prefix="rushlight-logs-")
        os.makedirs(args.log_dir, exist_ok=True)
        print(f"rushlight.distributed.run: logs are in {args.log_dir}", file=sys.stderr)
    for restarts in range(args.max_restarts + 1):
        if not (failures := _attempt(args, restarts)):
            return
        outcome = "the job has ended" if restarts == args.max_restarts else "starting again"
        print(f"rushlight.distributed.run: {', '.join(failures)}; {outcome}", file=sys.stderr)
    sys.exit(1)


def main(args: Sequence[str] | None = None, parser: argparse.ArgumentParser | None = None) -> None:
    parser = parser or get_args_parser()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda number, _: sys.exit(128 + number))
    try:
        run(parser.parse_args(args))
    except (ValueError, OSError, DistError) as error:
        parser.error(str(error))


if __name__ == "__main__":
    main()
