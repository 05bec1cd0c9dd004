"""`rushlight serve`, `train` and `infer`, and the text that they read."""

import io
import json
import os
import subprocess
import sys

import pytest

import rushlight as rl
from rushlight.remote import _text
from rushlight.testing import assert_close

COMMAND = [sys.executable, "-m", "rushlight"]
MODEL = """
import torch
torch.manual_seed(0)
model = torch.nn.Linear(2, 1)
optimizer = torch.optim.SGD(model.parameters(), 0.1, momentum=0.5)
"""
PAIRS = "[1, 2] [3]\n[0.5, -1] [0]\n"


def run(*arguments, text):
    data = text if isinstance(text, bytes) else text.encode()
    done = subprocess.run([*COMMAND, *map(str, arguments)], input=data, capture_output=True)
    return done.returncode, done.stdout.decode(), done.stderr.decode()


@pytest.fixture
def file(tmp_path):
    (tmp_path / "model.py").write_text(MODEL)
    return tmp_path / "model.py"


def assert_trained(printed, epochs):
    exec(MODEL.replace("import torch", "import rushlight as torch"), names := {})
    for example, target in [([1.0, 2], 3), ([0.5, -1], 0)] * epochs:
        (names["model"](rl.tensor(example)) - target).square().backward()
        names["optimizer"].step()
        names["optimizer"].zero_grad()
    assert_close(rl.tensor(json.loads(printed)), names["model"](rl.tensor([4.0, 5])).detach())


def test_training_a_file_resumes_and_gives_the_apis_weights(file):
    state = "--checkpoint", file.with_name("state.pt")
    for _ in range(2):
        code, printed, _ = run("train", file, *state, "--epochs=2", text=PAIRS)
        assert code == 0 and printed.startswith("epoch 1: 2 examples, loss ")
    assert_trained(run("infer", file, *state, text="4 5")[1], epochs=4)


def test_training_a_server(file, monkeypatch):
    monkeypatch.setenv("RUSHLIGHT_TOKEN", "secret")
    state = "--checkpoint", file.with_name("state.pt")
    command = [*COMMAND, "serve", file, "--port=0", *state, "--checkpoint-every=100"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=os.environ) as server:
        try:
            url = server.stdout.readline().split()[-1]
            assert "line 3: 'x' is not" in run("train", url, text=PAIRS + "[x] [1]")[2]
            assert "line 1: " in (error := run("infer", url, "--token=wrong", text="4 5")[2])
            assert "401" in error
            assert run("train", url, text=PAIRS)[0] == 0
            assert_trained(run("infer", url, text="[4, 5]")[1], epochs=1)
        finally:
            server.terminate()
    assert server.returncode == 0
    assert_trained(run("infer", file, *state, text="4 5")[1], epochs=1)


def test_classes_as_targets(file, tmp_path):
    file.write_text("import torch; model = torch.nn.Linear(1, 2)")
    state = "--checkpoint", tmp_path / "state.pt"
    options = "--lr=1", "--epochs=20", "--loss=cross_entropy"
    assert run("train", file, *state, *options, text="-1,1\n1,0\n")[0] == 0
    outputs = map(json.loads, run("infer", file, *state, text="-1\n1\n")[1].splitlines())
    assert rl.tensor([*outputs]).argmax(1).tolist() == [1, 0]


@pytest.mark.parametrize(
    "command, text, message",
    [
        ("infer", "1 2\r\n\r\n1 2 3\r\n", "line 3: "),
        ("infer", "1 2".encode("utf-16"), "line 1: it is not UTF-8"),
        ("train", "[1, 2] [3, 4]", "line 1: the target has shape [2], the output [1]"),
        ("train", "\n", "no examples"),
    ],
)
def test_a_failure_names_its_line(file, command, text, message):
    code, _, error = run(command, file, text=text)
    assert code == 1 and message in error and "Traceback" not in error


def pairs(data):
    read = (_text.read_pair(line, rl.float32) for _, line in _text.lines(io.BytesIO(data.encode())))
    return [(example.tolist(), target.tolist()) for example, target in read]


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff[1, 2] [3]\r\n\r\n[0.5, -1] [0]\r\n\x1a",
        "  [ 1 ,2, ]\t[3]  \r[.5,\N{NO-BREAK SPACE}\N{MINUS SIGN}1],[0]",
        '"[1, 2]","[3]"\n,\n"[0.5, -1]","[0]"\n',
        "# two pairs\n[1 2]->[3] # the first\n \n\ufeff5e-1, -1. | [+0]",
    ],
)
def test_text_as_people_save_it(text):
    assert pairs(text) == pairs(PAIRS) == [([1, 2], [3]), ([0.5, -1], [0])]


@pytest.mark.parametrize(
    "line, message",
    [
        ("1 2 3", "an example and a target"),
        ("[1,5 2,5] [1]", "decimals with a point"),
        ("[1,,2] [1]", "missing before"),
        ("[1, 2 [1]", "not closed"),
        ("[1]] [1]", "']' is not a number"),
        ("[[1], [2, 3]] 1", "expected"),
        ("#DIV/0! | 1", "not a number"),
        ("##### | 1", "not a number"),
        ('"1,200" | 1', "not a number"),
        ("[1_000] 1", "not a number"),
        ("[1.5]:int32 1", "not a whole number"),
        ("[300]:uint8 1", "overflow"),
        ("[1]:ones 1", "not a dtype"),
        ("[" * 100, "nested more than"),
        ("| 1", "missing"),
    ],
)
def test_text_that_cannot_be_read(line, message):
    with pytest.raises(_text.Unreadable, match=message):
        pairs(line)


@pytest.mark.parametrize(
    "text",
    [
        "[[0.1, -0], [NaN, -Infinity]]",
        "[1e-45, 3.4028235e+38]",
        "0.30000000000000004:float64",
        "[9007199254740993]:int64",
        "[true, false]:bool",
        "[(1 -2.5)]:complex64",
        "[]",
    ],
)
def test_text_reads_back_as_it_was_written(text):
    assert _text.write_tensor(_text.read_tensor(text, rl.float32)) == text
