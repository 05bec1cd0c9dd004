"""The TypeScript examples in Python. Prints their losses, and checks the file that one saved."""

import json
import math
import sys

import rushlight as rl
from rushlight import nn
from rushlight.serialization import load


def train(model, optimizer, steps, batch):
    losses = []
    for _ in range(steps):
        points, labels = batch()
        loss = nn.functional.cross_entropy(model(points), labels)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        losses.append(loss.item())
    return losses


def on_circles(radii, angles):
    return rl.stack([angles.cos() * radii, angles.sin() * radii], 1)


def ring_batch():
    rings, angles = rl.randint(3, [128]), rl.rand(128) * (2 * math.pi)
    return on_circles(rl.randn(128) * 0.1 + rings + 1, angles), rings


def rings(saved):
    rl.manual_seed(0)
    model = nn.Sequential()
    layers = nn.Linear(2, 32), nn.LayerNorm(32), nn.GELU(), nn.Linear(32, 3)
    for name, layer in zip(["hidden", "norm", "gelu", "output"], layers, strict=True):
        model.add_module(name, layer)
    losses = train(model, rl.optim.AdamW(model.parameters(), lr=0.02), 100, ring_batch)
    rl.testing.assert_close(load(saved), dict(model.state_dict()), rtol=1e-3, atol=1e-3)
    return losses


def spirals():
    rl.manual_seed(0)
    labels, radii = rl.arange(256) % 2, rl.linspace(0.1, 0.95, 256)
    points = on_circles(radii, radii * 8 + labels * math.pi + rl.randn(256) * 0.2)
    model = nn.Sequential(
        nn.Linear(2, 32), nn.Tanh(), nn.Linear(32, 32), nn.Tanh(), nn.Linear(32, 2)
    )
    return train(model, rl.optim.Adam(model.parameters(), lr=0.02), 200, lambda: (points, labels))


if __name__ == "__main__":
    print(json.dumps(rings(sys.argv[2]) if sys.argv[1] == "rings" else spirals()))
