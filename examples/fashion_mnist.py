"""Train a convolutional network on Fashion-MNIST. Plain PyTorch: nothing here names Rushlight.

The data set is Zalando Research's, under the MIT licence.
"""

import argparse
import gzip
import hashlib
import os
import struct
import sys
import time
import urllib.request
import zlib
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

DEBIAN_FOLDER = Path("/usr/share/datasets/fashion-mnist")
CACHE_FOLDER = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"), "fashion-mnist")
PUBLISHER = "https://github.com/zalandoresearch/fashion-mnist/raw/master/data/fashion/"
# Of the contents: Debian and the publisher compress them differently.
SHA256 = {
    "train-images-idx3": "c59f468a2f672dc815687fe0f83887768d799fd8a3f3276145d20f83aa44d888",
    "train-labels-idx1": "bad3541b69d912435c50bb6ba87bec294ff4f6a2e1246121d8633921760443d9",
    "t10k-images-idx3": "5b4141f0afbad91edebe8549f8fcffe087ea10ca49f1dbef5c9a5cd8815ce37b",
    "t10k-labels-idx1": "0402a96d92fd2663957122ceb108a494c5af83dab82d92729df917d7dec38c34",
}


def read_array(name: str) -> np.ndarray:
    file = f"{name}-ubyte.gz"
    path = DEBIAN_FOLDER / file if (DEBIAN_FOLDER / file).exists() else CACHE_FOLDER / file
    try:
        if path.exists():
            packed = path.read_bytes()
        else:
            print(f"downloading {file}")
            with urllib.request.urlopen(PUBLISHER + file, timeout=60) as reply:
                packed = reply.read()
        content = gzip.decompress(packed)
    except (OSError, EOFError) as error:
        sys.exit(f"cannot get {file} ({error}); put it in {CACHE_FOLDER}")
    if hashlib.sha256(content).hexdigest() != SHA256[name]:
        sys.exit(f"{file} has the wrong checksum; put a good copy at {path}")
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(packed)
    rank = content[3]
    shape = struct.unpack_from(f">{rank}I", content, 4)
    return np.frombuffer(content, np.uint8, offset=4 + 4 * rank).reshape(shape)


def read_split(split: str, limit: int | None) -> TensorDataset:
    images = torch.tensor(read_array(f"{split}-images-idx3")[:limit]).unsqueeze(1)
    return TensorDataset(images, torch.tensor(read_array(f"{split}-labels-idx1")[:limit]).long())


class Classifier(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        stages: list[nn.Module] = []
        for before, after in ((1, 16), (16, 32)):
            convolution = nn.Conv2d(before, after, 3, padding=1, bias=False)
            stages += [convolution, nn.BatchNorm2d(after), nn.ReLU(), nn.MaxPool2d(2)]
        self.features = nn.Sequential(*stages, nn.Flatten())
        self.head = nn.Sequential(
            nn.Linear(32 * 7 * 7, 128), nn.ReLU(), nn.Dropout(0.25), nn.Linear(128, 10)
        )

    def forward(self, pixels: torch.Tensor) -> torch.Tensor:
        return self.head(self.features(pixels.float() / 255 - 0.5))


def show_progress(label: str, done: int, total: int, loss: float) -> None:
    if sys.stdout.isatty() or done == total or done % max(1, total // 4) == 0:
        bar = ("#" * (30 * done // total)).ljust(30, ".")
        end = "" if sys.stdout.isatty() and done < total else "\n"
        print(f"\r{label} [{bar}] {done}/{total} loss {loss:.3f}", end=end, flush=True)


@torch.no_grad()
def predict(model: nn.Module, data: TensorDataset, device: str) -> torch.Tensor:
    model.eval()
    batches = DataLoader(data, batch_size=250)
    return torch.cat([model(images.to(device)).argmax(1).cpu() for images, _ in batches])


def write_picture(path: Path, data: TensorDataset, guesses: torch.Tensor) -> None:
    """One row for each predicted class. Green frames are right; red frames are wrong."""
    images, labels = (tensor.numpy() for tensor in data.tensors)
    sheet = np.zeros((10, 32, 16, 32, 3), np.uint8)
    for row in range(10):
        for column, index in enumerate(np.flatnonzero(guesses.numpy() == row)[:16]):
            sheet[row, 1:-1, column, 1:-1] = (
                (40, 170, 80) if labels[index] == row else (255, 40, 40)
            )
            sheet[row, 2:-2, column, 2:-2] = images[index, 0, :, :, None]
    pixels = sheet.reshape(320, 512, 3).repeat(2, 0).repeat(2, 1)

    def chunk(kind: bytes, body: bytes) -> bytes:
        return (
            struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))
        )

    header = chunk(b"IHDR", struct.pack(">IIBBBBB", pixels.shape[1], len(pixels), 8, 2, 0, 0, 0))
    lines = chunk(b"IDAT", zlib.compress(b"".join(b"\0" + line.tobytes() for line in pixels)))
    path.write_bytes(b"\x89PNG\r\n\x1a\n" + header + lines + chunk(b"IEND", b""))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--epochs", type=int, default=4)
    parser.add_argument("--limit", type=int, help="use only this many images of each split")
    parser.add_argument("--device", default="cuda" if torch.cuda.is_available() else "cpu")
    parser.add_argument("--out", type=Path, default=Path("fashion-mnist-run"))
    args = parser.parse_args()

    torch.manual_seed(0)
    train, test = read_split("train", args.limit), read_split("t10k", args.limit)
    loader = DataLoader(train, batch_size=64, shuffle=True)
    model = Classifier().to(args.device)
    optimizer = torch.optim.AdamW(model.parameters(), lr=2e-3)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, args.epochs * len(loader))

    start = time.perf_counter()
    for epoch in range(1, args.epochs + 1):
        model.train()
        total = 0.0
        for step, (images, labels) in enumerate(loader, 1):
            optimizer.zero_grad()
            loss = F.cross_entropy(model(images.to(args.device)), labels.to(args.device))
            loss.backward()
            optimizer.step()
            schedule.step()
            total += loss.item()
            show_progress(f"epoch {epoch}/{args.epochs}", step, len(loader), total / step)
    print(f"trained on {args.device} in {time.perf_counter() - start:.1f} s")

    args.out.mkdir(parents=True, exist_ok=True)
    torch.save(model.state_dict(), args.out / "model.pt")
    reloaded = Classifier().to(args.device)
    reloaded.load_state_dict(torch.load(args.out / "model.pt"))
    guesses = predict(reloaded, test, args.device)
    print(f"test accuracy of the reloaded model: {(guesses == test.tensors[1]).float().mean():.2%}")
    write_picture(args.out / "predictions.png", test, guesses)
    print(f"wrote model.pt and predictions.png to {args.out}")


if __name__ == "__main__":
    main()
