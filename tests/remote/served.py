"""The server of these tests, which served.js repeats. Its argument is JSON of the options."""

import asyncio
import json
import os
import sys

import rushlight as rl
from rushlight import nn


def build(kind="plain"):
    rl.manual_seed(1)
    middle = [nn.BatchNorm1d(8), nn.Dropout(0.5)] if kind == "stateful" else []
    model = nn.Sequential(nn.Linear(4, 8), *middle, nn.Tanh(), nn.Linear(8, 2))
    if kind == "counter":
        model = nn.Linear(1, 1, bias=False)
        nn.init.zeros_(model.weight)
        return model, rl.optim.SGD(model.parameters(), 1)
    return model, rl.optim.SGD(model.parameters(), 0.1, momentum=0.9)


async def count(state, tensor):
    await asyncio.sleep(0)
    state["count"] = state.get("count", 0) + 1
    return state


def fail(state, tensor):
    raise ValueError("from the handler")


if __name__ == "__main__":
    options = json.loads(sys.argv[1])
    model, optimizer = build(options.pop("kind", "plain"))
    if options.pop("dies_in_update", False):
        optimizer.step = lambda: os.kill(os.getpid(), 9)
    routes = {
        "echo": lambda state, tensor: tensor,
        "needs": lambda state, tensor: {"gradient": tensor.requires_grad},
        "state": lambda *_: rl.cat([x.flatten().float() for x in model.state_dict().values()]),
        "count": count,
        "fail": fail,
    }
    server = rl.remote.serve_model(model, optimizer, routes=routes, **options)
    print(server.url, flush=True)
    server.wait()
