"""Times single operations, with their gradients, beside PyTorch, to find those that lag."""

import argparse
import json
import re
import statistics
import time
from collections.abc import Callable
from typing import Any

from compare import measure

# Each is an expression over the names of `inputs`. Where it has a gradient, that is timed too.
EXPRESSIONS = """
    F.conv2d(image, w(32, 32, 3, 3), padding=1)
    F.conv2d(image, w(64, 32, 3, 3), stride=2, padding=1)
    F.conv2d(image, w(64, 32, 1, 1))
    F.conv2d(image, w(32, 1, 3, 3), padding=1, groups=32)
    F.conv2d(image, w(32, 1, 7, 7), padding=3, groups=32)
    F.conv2d(image, w(32, 32, 3, 3), padding=2, dilation=2)
    F.conv2d(w(8, 3, 128, 128), w(32, 3, 7, 7), stride=2, padding=3)
    F.conv2d(w(8, 3, 128, 128), w(192, 3, 16, 16), stride=16)
    F.conv2d(w(16, 256, 7, 7), w(256, 256, 3, 3), padding=1)
    F.conv1d(w(16, 64, 512), w(64, 64, 5), padding=2)
    F.conv3d(w(2, 8, 24, 24, 24), w(16, 8, 3, 3, 3), padding=1)
    F.conv_transpose2d(image, w(32, 16, 4, 4), stride=2, padding=1)
    F.conv_transpose2d(image, w(32, 16, 2, 2), stride=2)
    F.max_pool2d(image, 3, 2, 1)
    F.avg_pool2d(image, 2)
    F.avg_pool2d(image, 3, 1, 1)
    F.adaptive_avg_pool2d(image, 7)
    F.interpolate(image, scale_factor=2)
    F.interpolate(image, scale_factor=2, mode="bilinear")
    F.interpolate(image, size=(50, 70), mode="bicubic")
    F.grid_sample(image, w(8, 64, 64, 2), align_corners=False)
    F.pad(image, (1, 1, 1, 1), mode="reflect")
    F.pad(image, (1, 1, 1, 1))
    F.unfold(image, 3)
    F.pixel_shuffle(image, 2)
    F.group_norm(image, 8, w(32), w(32))
    F.instance_norm(image)
    F.batch_norm(table, None, None, w(512), w(512), training=True)
    F.layer_norm(w(32768, 32), (32,), w(32), w(32))
    F.cross_entropy(image, index(32, 8, 64, 64))
    F.cross_entropy(w(256, 8000), index(8000, 256), label_smoothing=0.1)
    F.binary_cross_entropy_with_logits(table, table.detach().sigmoid())
    F.embedding(index(20000, 64, 128), w(20000, 128))
    F.embedding_bag(index(20000, 256, 32), w(20000, 64))
    F.dropout(table, 0.1)
    F.normalize(table)
    F.mish(table)
    F.scaled_dot_product_attention(w(2, 4, 1024, 64), w(2, 4, 1024, 64), w(2, 4, 1024, 64))
    F.linear(w(1, 2048), w(2048, 2048))
    F.linear(w(8, 1024), w(4096, 1024))
    w(4096, 3, 3) @ w(4096, 3, 3)
    w(256, 32, 32) @ w(256, 32, 32)
    table.double() @ w(512, 512).double()
    table.bfloat16() @ w(512, 512).bfloat16()
    table.softmax(0)
    w(200000, 5).softmax(1)
    w(300000, 3).norm(dim=1)
    table.logsumexp(1)
    table.var(0)
    table.max(0).values
    table.max(1).values
    table.argmax(1)
    table.cumsum(0)
    table.cumsum(1)
    table.cumprod(1)
    table.sort(1).values
    table.flatten().sort().values
    table.topk(5).values
    w(8, 50000).topk(50).values
    table.median(1).values
    table.t().contiguous()
    image.permute(0, 2, 3, 1).contiguous()
    table.roll(3, 1)
    table.flip(1)
    table.triu()
    table.repeat_interleave(2, 1)
    torch.cat([table, table], 1)
    torch.stack([table, table], -1)
    table[index(2048, 4096)]
    table[:, index(512, 512)]
    table.flatten()[index(2**20, 2**20)]
    table[table > 0]
    table.gather(1, index(512, 2048, 256))
    torch.zeros_like(table).index_add(0, index(2048, 2048), table)
    torch.zeros_like(table).scatter_add(1, index(512, 2048, 512), table)
    torch.zeros_like(table).scatter_reduce(0, index(2048, 2048, 1).expand(-1, 512), table, "amax")
    (table > 0).nonzero()
    index(1000, 2**20).bincount()
    index(1000, 2**18).unique()
    torch.searchsorted(torch.linspace(-3, 3, 1000, device=device), table.detach())
    torch.histc(table.detach(), 100, -3, 3)
    F.one_hot(index(100, 8192), 100)
    torch.multinomial(table.detach().abs(), 1)
    torch.randn(2**20, device=device)
    torch.randperm(2**18, device=device)
    torch.cdist(w(1000, 64), w(1000, 64))
    table.abs() ** 1.7
    torch.atan2(table, table + 1)
    table.abs().lgamma()
    table.double().sin()
    torch.fft.rfft(table).abs()
    torch.linalg.solve(w(512, 16, 16), w(512, 16, 1))
    torch.linalg.inv(w(512, 512))
    layer("LSTM", 64, 128)(w(50, 32, 64))[0]
    layer("GRU", 64, 128)(w(50, 32, 64))[0]
    layer("TransformerEncoderLayer", 128, 4, 512)(w(64, 16, 128))
"""


def inputs(device: str) -> dict[str, Any]:
    import functools

    import torch

    @functools.cache
    def w(*shape: int) -> torch.Tensor:
        return torch.randn(shape, device=device, requires_grad=True)

    @functools.cache
    def index(bound: int, *shape: int) -> torch.Tensor:
        return torch.randint(bound, shape, device=device)

    @functools.cache
    def layer(name: str, *sizes: int) -> torch.nn.Module:
        return getattr(torch.nn, name)(*sizes).to(device)

    made = {"image": w(8, 32, 64, 64), "table": w(2048, 512), "w": w, "index": index}
    return {"torch": torch, "F": torch.nn.functional, "layer": layer, "device": device, **made}


def milliseconds(work: Callable[[], Any], clock: Callable[[], float]) -> float:
    import torch

    def step() -> float:
        start, result = clock(), work()
        if result.requires_grad:
            result.backward(result.detach())
        # Reading one number runs all that is queued, and `result` is stored since it is held.
        torch.cat([result.detach()[(0,) * result.dim()].reshape(1)] * 2).tolist()
        return clock() - start

    return statistics.median([step() for _ in range(7)][2:]) * 1e3


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="only expressions that match this")
    parser.add_argument("--reference", help="a Python that has PyTorch; without it, print JSON")
    parser.add_argument("--product", default="python -m rushlight")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--busy", action="store_true", help="count one thread's processor time")
    args = parser.parse_args()
    chosen = [e.strip() for e in EXPRESSIONS.strip().splitlines() if re.search(args.pattern, e)]
    if not args.reference:
        names, clock = inputs(args.device), time.process_time if args.busy else time.perf_counter
        if args.busy:
            names["torch"].set_num_threads(1)
        print(json.dumps({e: milliseconds(eval(f"lambda: {e}", names), clock) for e in chosen}))
        return
    flags = [args.pattern, "--device", args.device, *["--busy"] * args.busy]
    theirs, ours = (measure(c, *flags, script=__file__) for c in (args.reference, args.product))
    ratios = {e: theirs[e] / ours[e] for e in chosen}
    print("speed-up  ours, ms  PyTorch's")
    for e in sorted(chosen, key=ratios.__getitem__):
        print(f"{ratios[e]:7.2f}x {ours[e]:9.2f} {theirs[e]:10.2f}  {e}")
    print(f"geometric mean {statistics.geometric_mean(ratios.values()):.2f}x")


if __name__ == "__main__":
    main()
