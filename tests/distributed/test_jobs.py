"""Whole jobs under each launcher. The programs check their own numbers."""

import contextlib
import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest

PROGRAMS = Path(__file__).parent / "programs"
PYTHON = [sys.executable, "-m", "rushlight"]
RUN = [sys.executable, "-m", "rushlight.distributed.run"]
MPIRUN = ["mpirun", "--allow-run-as-root", "--oversubscribe"]


def start(*command, **variables):
    environment = os.environ | {name: str(value) for name, value in variables.items()}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    return subprocess.Popen([*map(str, command)], env=environment, **pipes)


def outcomes(*processes):
    try:
        return [(x.communicate(timeout=120)[0], x.returncode) for x in processes]
    finally:
        for process in processes:
            process.kill()


def assert_right(size, *processes):
    printed, codes = zip(*outcomes(*processes), strict=True)
    assert not any(codes), "\n".join(printed)
    assert sorted("".join(printed).splitlines()) == [
        f"rank {rank} of {size} is right" for rank in range(size)
    ]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def by_hand(size, *arguments, ranks=None):
    """Ranks that no launcher watches."""
    place = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": free_port(), "WORLD_SIZE": size}
    return [start(*PYTHON, *arguments, RANK=rank, **place) for rank in ranks or range(size)]


@pytest.mark.parametrize("program", ["collectives.py", "training.py"])
@pytest.mark.parametrize("size", [1, 2, 4])
def test_under_the_launcher(program, size):
    assert_right(size, start(*RUN, f"--nproc_per_node={size}", PROGRAMS / program, "gloo", "cpu"))


def test_under_mpirun():
    assert_right(2, start(*MPIRUN, "-n", 2, *PYTHON, PROGRAMS / "training.py", "mpi", "cpu"))


@pytest.mark.parametrize("program", ["collectives.py", "training.py"])
def test_asking_for_nccl_works_on_any_gpu(program):
    command = *RUN, "--standalone", "--nproc-per-node", 2, PROGRAMS / program, "nccl", "cuda"
    assert_right(2, start(*command, RUSHLIGHT_GPU="webgpu"))


@pytest.mark.parametrize(
    "start_method, init_method",
    [("spawn", "env://"), ("fork", "tcp://127.0.0.1:{port}"), ("spawn", "file://{folder}/meet")],
)
def test_spawned_ranks(start_method, init_method, tmp_path):
    port = free_port()
    init_method = init_method.format(port=port, folder=tmp_path)
    job = start(*PYTHON, PROGRAMS / "spawning.py", start_method, init_method, port)
    assert outcomes(job) == [("[0, 1] [3.0, 3.0, 0.0]\n[0, 1, 2] [6.0, 6.0, 6.0]\n", 0)]


@pytest.fixture
def two_machines():
    """Prefixes that run a command in two network namespaces, 10.77.0.1 and 10.77.0.2."""
    as_root = [] if os.geteuid() == 0 else ["sudo", "-n", "-E"]
    names = [f"rushlight-{os.getpid()}-{side}" for side in "ab"]

    def ip(words):
        subprocess.run([*as_root, "ip", *words.split()], check=True)

    with contextlib.ExitStack() as undo:
        for name in names:
            ip(f"netns add {name}")
            undo.callback(ip, f"netns delete {name}")
        ip(f"link add wire netns {names[0]} type veth peer name wire netns {names[1]}")
        for number, name in enumerate(names, 1):
            ip(f"-n {name} address add 10.77.0.{number}/24 dev wire")
            ip(f"-n {name} link set wire up")
            ip(f"-n {name} link set lo up")
        path = f"PYTHONPATH={os.environ.get('PYTHONPATH', '')}"
        yield [[*as_root, "ip", "netns", "exec", name, "env", path] for name in names]


def on_both(machines, ranks_each, *arguments):
    options = "--nnodes=2", f"--nproc-per-node={ranks_each}", "--master-addr=10.77.0.1"
    return [
        start(*machine, *RUN, *options, f"--node-rank={number}", *arguments)
        for number, machine in enumerate(machines)
    ]


@pytest.mark.parametrize("each", [1, 2])
def test_across_two_network_namespaces(two_machines, each):
    assert_right(2 * each, *on_both(two_machines, each, PROGRAMS / "training.py", "gloo", "cpu"))


def test_machines_that_are_numbered_as_they_arrive(two_machines):
    options = "--nnodes=2", "--rdzv-backend=c10d", "--rdzv-endpoint=10.77.0.2:29400"
    program = PROGRAMS / "collectives.py", "gloo", "cpu"
    assert_right(2, *(start(*machine, *RUN, *options, *program) for machine in two_machines))


def test_a_killed_rank_ends_the_job_on_the_other_machine(two_machines):
    first, second = outcomes(*on_both(two_machines, 1, PROGRAMS / "failing.py", "kill"))
    assert first[1] and "rank 1 died" in first[0], first
    assert second[1] and "rank 1 was killed by signal 9" in second[0], second


@pytest.mark.parametrize(
    "fault, message",
    [
        ("kill", "rank 1 was killed by signal 9"),
        ("raise", "KeyError: 'from the last rank'"),
        ("leave", "rank 1 has exited"),
        ("stall", "timed out after 1 s"),
        ("size", "the ranks disagree"),
        ("model", "DDP expects same model across all ranks"),
    ],
)
def test_a_fault_ends_the_job_with_its_cause(fault, message):
    [(printed, code)] = outcomes(start(*RUN, "--nproc-per-node=2", PROGRAMS / "failing.py", fault))
    assert code and message in printed, printed


def test_a_killed_rank_ends_the_job_under_mpirun():
    [(printed, code)] = outcomes(start(*MPIRUN, "-n", 2, *PYTHON, PROGRAMS / "failing.py", "kill"))
    assert code and "rank 1" in printed and "signal 9" in printed, printed


def test_a_killed_rank_ends_a_job_that_has_no_launcher():
    for printed, code in outcomes(*by_hand(3, PROGRAMS / "failing.py", "kill"))[:2]:
        assert code and "rank 2 died" in printed, printed


def test_a_rank_that_never_comes_is_named():
    program = (
        "import datetime, torch\n"
        "torch.distributed.init_process_group(timeout=datetime.timedelta(seconds=1))"
    )
    [(printed, code)] = outcomes(*by_hand(3, "-c", program, ranks=[0]))
    assert code and "ranks [1, 2] did not join within 1 s" in printed, printed


def test_without_mpi_one_rank_runs_and_two_name_the_launcher(tmp_path):
    assert shutil.which("mpirun", path=os.path.dirname(sys.executable)) is None
    program = PROGRAMS / "training.py", "gloo", "cpu"
    assert_right(1, start(*RUN, *program, PATH=tmp_path))
    [(printed, code)] = outcomes(start(*RUN, "--nproc-per-node=2", *program, PATH=tmp_path))
    assert code and "mpirun, is not on the PATH" in printed, printed


def test_the_launcher_sets_torchruns_variables_and_restarts(tmp_path):
    (tmp_path / "show.py").write_text(
        "import os, sys\n"
        "names = 'RANK LOCAL_RANK WORLD_SIZE GROUP_RANK MASTER_PORT TORCHELASTIC_RESTART_COUNT'\n"
        "print(*map(os.environ.get, names.split()), *sys.argv[1:])\n"
        "sys.exit(os.environ['TORCHELASTIC_RESTART_COUNT'] == '0')\n"
    )
    options = "--nnodes 3 --node_rank 2 --rdzv_endpoint localhost:1234 --max-restarts 1".split()
    [(printed, code)] = outcomes(start(*RUN, *options, tmp_path / "show.py", "--nnodes", "x"))
    first, failure, second = printed.splitlines()
    assert (first, second, code) == ("2 0 3 2 1234 0 --nnodes x", "2 0 3 2 1234 1 --nnodes x", 0)
    assert "rank 2 exited with code 1; starting again" in failure


def test_the_launcher_keeps_logs(tmp_path):
    (tmp_path / "show.py").write_text("import os; print(os.environ['RANK'])")
    options = "--nproc-per-node=2", "--tee=1", "--local-ranks-filter=1", "--log-dir", tmp_path
    command = *PYTHON, "-m", "torch.distributed.run", *options, tmp_path / "show.py"
    [(printed, code)] = outcomes(start(*command))
    assert (printed.splitlines()[1:], code) == (["[default1]:1"], 0)
    assert (tmp_path / "0.stdout.log").read_text() == "0\n"
