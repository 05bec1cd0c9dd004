"""Time single routines and a ResNet on whatever serves `import torch`; print a line of JSON."""

import json
import statistics
import sys
import time
from collections.abc import Callable

import torch
import torch.nn.functional as F
from torch import Tensor, nn

DEVICE = sys.argv[1]
Work = Callable[[], Tensor]


class Bottleneck(nn.Module):
    def __init__(self, before: int, width: int, stride: int) -> None:
        super().__init__()
        self.main = nn.Sequential(
            *normed(before, width, 1, 1),
            nn.ReLU(),
            *normed(width, width, 3, stride),
            nn.ReLU(),
            *normed(width, 4 * width, 1, 1),
        )
        is_same = before == 4 * width
        self.side = (
            nn.Identity() if is_same else nn.Sequential(*normed(before, 4 * width, 1, stride))
        )

    def forward(self, x: Tensor) -> Tensor:
        return F.relu(self.main(x) + self.side(x))


def normed(before: int, after: int, size: int, stride: int) -> list[nn.Module]:
    return [nn.Conv2d(before, after, size, stride, size // 2, bias=False), nn.BatchNorm2d(after)]


def resnet(in_halves: bool) -> Work:
    layers, before = [*normed(3, 64, 7, 2), nn.ReLU(), nn.MaxPool2d(3, 2, 1)], 64
    for width, depth in (64, 3), (128, 4), (256, 6), (512, 3):
        for block in range(depth):
            layers.append(Bottleneck(before, width, 2 if block == 0 and width > 64 else 1))
            before = 4 * width
    model = nn.Sequential(*layers, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(before, 1000))
    optimizer = torch.optim.SGD(model.to(DEVICE).parameters(), lr=1e-3, momentum=0.9)
    images, labels = torch.randn(64, 3, 224, 224, device=DEVICE), torch.arange(64, device=DEVICE)

    def step() -> Tensor:
        optimizer.zero_grad()
        with torch.autocast(DEVICE, torch.float16, enabled=in_halves):
            loss = F.cross_entropy(model(images), labels)
        loss.backward()
        optimizer.step()
        return loss

    return step


def on_noise(
    work: Callable[[Tensor], Tensor], *shape: int, dtype: torch.dtype = torch.float32
) -> Work:
    x = torch.randn(*shape, device=DEVICE).to(dtype)
    return lambda: work(x)


def attend(x: Tensor) -> Tensor:
    x = x.detach().requires_grad_()
    return torch.autograd.grad(F.scaled_dot_product_attention(x, x, x, is_causal=True).sum(), x)[0]


def sparse_product(lengths: Tensor, is_banded: bool) -> Work:
    size, offsets = len(lengths), F.pad(lengths.cumsum(0), (1, 0))
    rows = torch.repeat_interleave(lengths)
    steps = torch.arange(len(rows)) - offsets[rows]
    # Each row's columns rise: side by side near the diagonal, or spread over the whole width.
    room = size // lengths[rows]
    near = (rows - 2).clamp(0, size - 5) + steps
    columns = near if is_banded else steps * room + (torch.rand(len(rows)) * (room - 1)).long()
    parts = offsets.int(), columns.int(), torch.randn(len(rows))
    matrix = torch.sparse_csr_tensor(*(part.to(DEVICE) for part in parts), (size, size))
    return on_noise(lambda x: matrix @ x, size)


def float8_product(size: int) -> Work:
    a, b = torch.randn(2, size, size, device=DEVICE).to(torch.float8_e4m3fn)
    one = torch.ones((), device=DEVICE)
    return lambda: torch._scaled_mm(a, b.t(), one, one, out_dtype=torch.bfloat16)


CASES: dict[str, Callable[[], Work]] = {
    "A ResNet-50 step, batch 64": lambda: resnet(False),
    "The same under float16 autocast": lambda: resnet(True),
    "A 4096² product in float16": lambda: on_noise(
        lambda x: x @ x, 4096, 4096, dtype=torch.float16
    ),
    "Attention and its gradient, bfloat16, 4,096 tokens": lambda: on_noise(
        attend, 4, 16, 4096, 64, dtype=torch.bfloat16
    ),
    "`rfft2` of 4096²": lambda: on_noise(lambda x: torch.fft.rfft2(x).real, 4096, 4096),
    "`cumsum` of 2²⁴": lambda: on_noise(lambda x: x.cumsum(0), 2**24),
    "`sort` of 2²⁴": lambda: on_noise(lambda x: x.sort()[0], 2**24),
    "A banded matrix of 2²³ rows times a vector": lambda: sparse_product(
        torch.full((2**23,), 5), is_banded=True
    ),
    "The same for 2²⁰ scattered rows of very unequal lengths": lambda: sparse_product(
        (8 * torch.rand(2**20).clamp(min=1e-5) ** -0.7).long(), is_banded=False
    ),
    "An 8192² product in FP8": lambda: float8_product(8192),
}


def milliseconds(work: Work) -> float:
    """The median of the later half of the runs. The card may be idle at first, and slow."""
    samples: list[float] = []
    while len(samples) < 12 or sum(samples[6:]) < 0.5:
        start = time.perf_counter()
        result = work()
        result[(0,) * result.dim()].item()
        samples.append(time.perf_counter() - start)
    return round(1e3 * statistics.median(samples[len(samples) // 2 :]), 3)


if __name__ == "__main__":
    print(json.dumps({name: milliseconds(make()) for name, make in CASES.items()}))
