"""Time a training step of an MLP in PyTorch's words and in NumPy's, in turn, on the CPU.

It is meant for Pyodide: paste it into the notebook, or see docs/benchmarks.md.
"""

import itertools
import statistics
import time
from collections.abc import Callable

import numpy as np
import torch
from torch import nn

BATCH, WIDTHS, RATE = 128, (784, 256, 128, 10), 0.1
Step = Callable[[], float]


def in_torch(x: np.ndarray, y: np.ndarray, layers: list[list[np.ndarray]]) -> Step:
    model = nn.Sequential()
    for weight, bias in layers:
        linear = nn.Linear(*weight.shape)
        linear.load_state_dict({"weight": torch.tensor(weight).T, "bias": torch.tensor(bias)})
        model.extend([linear, nn.ReLU()])
    del model[-1]
    inputs, labels = torch.tensor(x), torch.tensor(y).long()
    optimizer = torch.optim.SGD(model.parameters(), lr=RATE)

    def step() -> float:
        loss = nn.functional.cross_entropy(model(inputs), labels)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        return loss.item()

    return step


def in_numpy(x: np.ndarray, y: np.ndarray, layers: list[list[np.ndarray]]) -> Step:
    rows = np.arange(BATCH)

    def step() -> float:
        inputs = [x]
        for weight, bias in layers[:-1]:
            inputs.append(np.maximum(inputs[-1] @ weight + bias, 0))
        scores = inputs[-1] @ layers[-1][0] + layers[-1][1]
        shares = np.exp(scores - scores.max(1, keepdims=True))
        shares /= shares.sum(1, keepdims=True)
        loss = -np.log(shares[rows, y]).mean()
        shares[rows, y] -= 1
        grad = shares / BATCH
        for (weight, bias), below in zip(layers[::-1], inputs[::-1], strict=True):
            weight_grad, bias_grad = below.T @ grad, grad.sum(0)
            if below is not x:
                grad = grad @ weight.T * (below > 0)
            weight -= RATE * weight_grad
            bias -= RATE * bias_grad
        return float(loss)

    return step


def compare(rounds: int = 30, warm_up: int = 10) -> dict[str, float]:
    """The median milliseconds of each, after checking that their losses agree."""
    random = np.random.default_rng(0)
    x, y = random.standard_normal((BATCH, WIDTHS[0]), "f4"), random.integers(10, size=BATCH)
    layers = [
        [random.standard_normal(shape, "f4") / shape[0] ** 0.5, np.zeros(shape[1], "f4")]
        for shape in itertools.pairwise(WIDTHS)
    ]
    steps = {"rushlight": in_torch(x, y, layers), "numpy": in_numpy(x, y, layers)}
    times: dict[str, list[float]] = {name: [] for name in steps}
    for _ in range(warm_up + rounds):
        losses = []
        for name, step in steps.items():
            began = time.perf_counter()
            losses.append(step())
            times[name].append(1000 * (time.perf_counter() - began))
        np.testing.assert_allclose(*losses, rtol=1e-2)
    return {name: statistics.median(taken[warm_up:]) for name, taken in times.items()}


if __name__ == "__main__":
    medians = compare()
    ours, theirs = medians.values()
    print(f"Rushlight {ours:.1f} ms, NumPy {theirs:.1f} ms: {theirs / ours:.1f}x")
