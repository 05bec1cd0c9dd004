"""Each test of the protocol runs against Python's server and Node's."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

HERE = Path(__file__).parent
COMMANDS = {"python": [sys.executable, HERE / "served.py"], "node": ["node", HERE / "served.js"]}


@pytest.fixture(params=COMMANDS)
def start(request):
    """Starts the test model's server in a process, with these options. The process has a `url`."""
    processes = []

    def start(**options):
        command = [*COMMANDS[request.param], json.dumps({"port": 0} | options)]
        processes.append(process := subprocess.Popen(command, stdout=subprocess.PIPE, text=True))
        process.url = process.stdout.readline().strip()
        assert process.url, "the server did not start"
        process.port = int(process.url.rpartition(":")[2])
        return process

    start.language = request.param
    yield start
    for process in processes:
        process.kill()
        process.communicate()
