"""The command line, `install`, and how a process starts, forks, is interrupted and ends."""

import os
import signal
import subprocess
import sys
import textwrap

import pytest


def python(*arguments, **options):
    command = [sys.executable, *map(str, arguments)]
    environment = {key: value for key, value in os.environ.items() if key != "RUSHLIGHT_GPU"}
    return subprocess.run(
        command, capture_output=True, text=True, timeout=120, env=environment, **options
    )


def launch(code, *options):
    done = python("-m", "rushlight", *options, "-c", textwrap.dedent(code))
    assert done.returncode == 0, done.stderr
    return done.stdout.split()


def test_a_script_or_module_sees_what_python_would_show_it(tmp_path):
    (tmp_path / "show.py").write_text(
        "import sys\nprint(__name__, __file__, sys.argv, sys.path[0])\nsys.exit(3)"
    )
    for target in (["show.py"], ["-m", "show"]):
        plain, ours = (
            python(*way, *target, "--gpu", "x", cwd=tmp_path) for way in ([], ["-m", "rushlight"])
        )
        assert (ours.returncode, ours.stdout) == (3, plain.stdout)


def test_a_traceback_shows_only_the_program(tmp_path):
    (tmp_path / "fail.py").write_text("1 / 0")
    plain, ours = (python(*way, tmp_path / "fail.py") for way in ([], ["-m", "rushlight"]))
    assert (ours.returncode, ours.stderr) == (1, plain.stderr)


@pytest.mark.parametrize(
    "arguments", [[], ["absent.py"], ["--gpu"], ["--gpu", "x", "-c", "1"], ["-c"], ["--what"]]
)
def test_bad_command_lines(arguments):
    done = python("-m", "rushlight", *arguments)
    assert done.returncode == 2 and done.stderr.startswith("rushlight: ")


def test_info():
    rows = dict(
        line.split(maxsplit=1) for line in python("-m", "rushlight", "info").stdout.splitlines()
    )
    assert "threads" in rows["cpu"] and "not available" not in rows["webgpu"]


def test_torch_is_rushlight_as_libraries_look_for_it():
    assert launch("""
        import importlib.metadata, importlib.util
        import torch.nn.modules.linear, torch.autograd.function
        import rushlight.nn.modules.linear
        assert torch is rushlight and torch.nn.modules.linear is rushlight.nn.modules.linear
        assert torch.nn.__spec__.name == "rushlight.nn"
        assert importlib.util.find_spec("torch") and not importlib.util.find_spec("torch.absent")
        assert importlib.metadata.version("torch") == str(torch.__version__)
        assert torch.__version__ >= "2.8" and torch.__version__ < (2, 15)
        print(torch.Tensor.__module__, torch.nn.Parameter.__module__)
        try:
            import torch.absent
        except ImportError as error:
            print("Rushlight lacks torch.absent" in str(error))
    """) == ["torch", "torch.nn.parameter", "True"]


def test_child_processes_get_rushlight(tmp_path):
    (tmp_path / "parent.py").write_text(
        textwrap.dedent("""
            import multiprocessing, subprocess, sys
            import torch

            def double(x):
                return x * 2

            if __name__ == "__main__":
                subprocess.run([sys.executable, "-c", "import torch.nn; print(torch.nn.__name__)"])
                with multiprocessing.get_context("spawn").Pool(1) as pool:
                    print(pool.apply(double, [torch.ones(1)]).item())
        """)
    )
    assert python("-m", "rushlight", tmp_path / "parent.py").stdout.split() == [
        "rushlight.nn",
        "2.0",
    ]


def test_gpu_option_decides_what_cuda_names():
    code = """
        import torch
        if torch.cuda.is_available():
            x = torch.ones(2).cuda() + torch.ones(2, device="cuda:0")
            torch.cuda.synchronize()
            print(x.device, x.is_cuda, x.sum().item(), torch.accelerator.current_accelerator())
    """
    assert launch(code, "--gpu", "webgpu") == ["cuda:0", "True", "4.0", "cuda"]
    assert launch(code, "--gpu=none") == []


def test_import_loads_neither_numpy_nor_the_layers():
    code = (
        "import sys; before = set(sys.modules); import rushlight as rl; "
        "rl.tensor([1.0]).sum().item(); print(*sys.modules.keys() - before)"
    )
    loaded = set(python("-c", code).stdout.split())
    assert "rushlight" in loaded and not loaded & {"numpy", "rushlight.nn", "inspect"}


def test_forking_while_another_thread_computes():
    assert (
        launch("""
        import os, threading, warnings, torch
        warnings.simplefilter("ignore")
        def work():
            while True:
                (torch.ones(64) * 2).sum().item()
        threading.Thread(target=work, daemon=True).start()
        for _ in range(10):
            pending = torch.ones(3) * 2
            if os.fork() == 0:
                os._exit(int(pending.sum().item()))
            print(os.waitstatus_to_exitcode(os.wait()[1]))
    """)
        == ["6"] * 10
    )


@pytest.mark.skipif(os.name != "posix", reason="sends SIGINT")
@pytest.mark.parametrize(
    "work",
    [
        "print(flush=True)\nwhile True: x = x.detach().sin()",
        "y = x\nfor _ in range(20_000): y = y + 1\nprint(flush=True)\n"
        "while True: y.sum().backward(retain_graph=True)",
    ],
)
def test_ctrl_c_interrupts(work):
    code = f"import torch\nx = torch.ones(1000, requires_grad=True)\n{work}"
    command = [sys.executable, "-m", "rushlight", "-c", code]

    def hear_interrupts():
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, preexec_fn=hear_interrupts
    ) as child:
        try:
            child.stdout.readline()
            child.send_signal(signal.SIGINT)
            assert b"KeyboardInterrupt" in child.communicate(timeout=60)[1]
        finally:
            child.kill()
