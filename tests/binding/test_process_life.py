"""Threads, `fork` and the interpreter's exit, each in the middle of work."""

import subprocess
import sys

import pytest

BUSY_THREADS = """
import os, sys, threading
import rushlight as rl

device = sys.argv[1]
started, stop = threading.Barrier(4), threading.Event()

def train():
    model = rl.nn.Sequential(rl.nn.Linear(96, 96), rl.nn.Tanh(), rl.nn.Linear(96, 1)).to(device)
    optimizer = rl.optim.SGD(model.parameters(), 0.01)
    model[0].weight.register_hook(lambda gradient: gradient * 0.5)
    def step():
        optimizer.zero_grad()
        loss = model(rl.randn(256, 96, device=device)).square().mean()
        loss.backward()
        optimizer.step()
        assert loss.item() >= 0
    step()
    started.wait()
    while not stop.is_set():
        step()

threads = [threading.Thread(target=train, daemon=True) for _ in range(3)]
for thread in threads:
    thread.start()
started.wait()
"""


def run(program, device):
    command = [sys.executable, "-W", "ignore::DeprecationWarning", "-c", program, device]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    return done.returncode, done.stdout, done.stderr


@pytest.mark.parametrize("ending", ["sys.exit(7)", "rl.ones(9, device=device).sum(); sys.exit(7)"])
def test_the_interpreter_exits_while_threads_train(device, ending):
    status, _, errors = run(BUSY_THREADS + ending, device)
    assert (status, "panic" in errors or "Traceback" in errors) == (7, False), errors


def test_children_forked_while_threads_train_compute_on_the_cpu(device):
    forks = """
for _ in range(10):
    pending = rl.ones(300, 300) * 2
    if (child := os.fork()) == 0:
        os._exit(int((pending @ pending).mean().item() != 1200))
    assert os.waitpid(child, 0)[1] == 0
stop.set()
[thread.join() for thread in threads]
print("done")
"""
    status, output, errors = run(BUSY_THREADS + forks, device)
    assert (status, output, "Traceback" in errors) == (0, "done\n", False), errors


def test_tensors_work_in_exit_handlers_and_finalizers(device):
    program = """
import atexit, sys
import rushlight as rl

class Reporter:
    def __init__(self):
        self.total = (rl.ones(4, device=sys.argv[1], requires_grad=True) * 2).sum()
    def __del__(self):
        print(self.total.item())

kept, unread = Reporter(), rl.randn(64, 64, device=sys.argv[1]).exp()
atexit.register(lambda: print((kept.total + 1).item()))
"""
    assert run(program, device)[:2] == (0, "9.0\n8.0\n")
