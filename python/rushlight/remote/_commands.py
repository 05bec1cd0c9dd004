"""`rushlight serve`, `train` and `infer`."""

import argparse
import contextlib
import os
import runpy
import signal
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import rushlight as rl
from rushlight import Tensor
from rushlight.nn import functional as F
from rushlight.remote import _text
from rushlight.remote._model import Model
from rushlight.remote._served_model import device_of, resume, save_checkpoint, serve_model

_LOSSES = {
    "mse": F.mse_loss,
    "l1": F.l1_loss,
    "cross_entropy": F.cross_entropy,
    "bce_with_logits": F.binary_cross_entropy_with_logits,
}
_FILE = "a Python file that defines `model`, and perhaps `optimizer` and `loss`"
_LIMITS = "max-body-bytes max-connections max-graphs max-staleness checkpoint-every"


class _Failure(Exception):
    pass


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("rushlight")
    commands = parser.add_subparsers(dest="command", required=True)
    purposes = {
        "serve": "Serves a model over HTTP. The token, if any, is RUSHLIGHT_TOKEN.",
        "train": "Trains on standard input: an example and a target on each line.",
        "infer": "Prints the output for the tensor on each line of standard input.",
    }
    serve, train, infer = (commands.add_parser(x, description=y) for x, y in purposes.items())
    serve.add_argument("model", help=_FILE)
    for command in (train, infer):
        command.add_argument("model", help=f"{_FILE}; or a server's URL")
    for command in (serve, train, infer):
        command.add_argument("--checkpoint", metavar="FILE", help="the state to load, and to keep")
        command.add_argument("--device", help="where a model from a file runs")
        command.add_argument("--token", help="other users can see this; prefer RUSHLIGHT_TOKEN")
    for command in (serve, train):
        command.add_argument("--lr", type=float, help="use SGD, for a file with no optimizer")
    serve.add_argument("--port", type=int, default=3000)
    serve.add_argument("--hostname", "--host", default="127.0.0.1")
    serve.add_argument("--origin", action="append", default=[], help="of a page that may call")
    for name in _LIMITS.split():
        serve.add_argument(f"--{name}", type=int, metavar="N")
    for name in ("max-graph-age", "timeout"):
        serve.add_argument(f"--{name}", type=float, metavar="SECONDS")
    train.add_argument("--loss", choices=_LOSSES, help="by default the file's, or else mse")
    train.add_argument("--epochs", type=int, default=1)
    return parser


@dataclass
class _Loaded:
    model: Any
    optimizer: Any = None
    loss: Any = None

    @property
    def dtype(self) -> rl.dtype:
        """That of numbers with no dtype after them."""
        parameters = self.model.parameters() if isinstance(self.model, rl.nn.Module) else ()
        return next((x.dtype for x in parameters if x.is_floating_point()), rl.float32)


def _load(args: argparse.Namespace) -> _Loaded:
    path, rate = args.model, getattr(args, "lr", None)
    if path.startswith(("http://", "https://")) and args.command != "serve":
        if args.checkpoint or args.device or rate is not None:
            raise _Failure("--checkpoint, --device and --lr are the server's to choose")
        return _Loaded(Model(path, token=args.token))
    if not os.path.isfile(path):
        raise _Failure(f"there is no file {path}")
    if not path.endswith(".py"):
        raise _Failure(f"expected {_FILE}; that can load {path}")
    sys.argv[:] = [path]
    sys.path.insert(0, os.path.dirname(os.path.abspath(path)))
    with contextlib.redirect_stdout(sys.stderr):
        names = runpy.run_path(path)
    loss = names.get("loss_fn", names.get("loss"))
    loaded = _Loaded(names.get("model"), names.get("optimizer"), loss)
    if not callable(loaded.model) or isinstance(loaded.model, type):
        raise _Failure(f"{path} has no model: expected {_FILE}")
    with _reported():
        if args.device:
            loaded.model.to(args.device)
        if rate is not None:
            if loaded.optimizer:
                raise _Failure(f"{path} has an optimizer, so --lr does not apply")
            loaded.optimizer = rl.optim.SGD(loaded.model.parameters(), rate)
    return loaded


@contextlib.contextmanager
def _reported(line: int | None = None) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        raise _Failure(f"line {line}: {error}" if line else str(error)) from None


def _serve(args: argparse.Namespace, loaded: _Loaded) -> None:
    names = f"{_LIMITS} max-graph-age timeout port hostname token checkpoint".replace("-", "_")
    options = {name: value for name in names.split() if (value := getattr(args, name)) is not None}
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with _reported():
        server = serve_model(loaded.model, loaded.optimizer, origins=args.origin, **options)
    with server, contextlib.suppress(KeyboardInterrupt):
        print(f"serving at {server.url}", flush=True)
        server.wait()


def _lines() -> Iterator[tuple[int, str]]:
    try:
        yield from _text.lines(sys.stdin.buffer)
    except _text.Unreadable as error:
        raise _Failure(str(error)) from None


def _output(loaded: _Loaded, example: Tensor) -> Tensor:
    """A lone number is a vector of one."""
    output = loaded.model(rl.atleast_1d(example).to(device_of(loaded.model)))
    if not isinstance(output, Tensor):
        raise TypeError(f"the model must give one tensor, not {type(output).__name__}")
    return output


def _loss(loaded: _Loaded, example: Tensor, target: Tensor) -> Tensor:
    output, measure = _output(loaded, example), loaded.loss
    target = target.to(output.device)
    if measure is F.cross_entropy or isinstance(measure, rl.nn.CrossEntropyLoss | rl.nn.NLLLoss):
        if target.shape != output.shape:  # Classes, and not their probabilities.
            if not rl.equal(target, target.long().to(target.dtype)):
                raise ValueError("the target must be the number of a class")
            target = target.long().view(()) if output.dim() == 1 else target.long()
    elif target.numel() == output.numel() == 1:
        target = target.view(output.shape)
    elif target.shape != output.shape and (
        measure in _LOSSES.values() or isinstance(measure, rl.nn.MSELoss | rl.nn.L1Loss)
    ):
        raise ValueError(f"the target has shape {[*target.shape]}, the output {[*output.shape]}")
    loss: Tensor = measure(output, target)
    return loss


def _train(args: argparse.Namespace, loaded: _Loaded) -> None:
    model, optimizer = loaded.model, loaded.optimizer
    if not (optimizer or isinstance(model, Model)):
        raise _Failure(f"{args.model} defines no optimizer; add one, or give --lr")
    if args.loss or not callable(loaded.loss):
        loaded.loss = _LOSSES[args.loss or "mse"]
    with _reported():
        updates = resume(args.checkpoint, model, optimizer) if args.checkpoint else 0
    pairs = []
    for line, text in _lines():  # All are read first, so that a bad line changes nothing.
        with _reported(line):
            pairs.append((line, _text.read_pair(text, loaded.dtype)))
    if not pairs:
        raise _Failure("standard input has no examples")
    for epoch in range(1, args.epochs + 1):
        total = 0.0
        for line, pair in pairs:
            with _reported(line):
                loss = _loss(loaded, *pair)
                loss.backward()
                if optimizer:
                    optimizer.step()
                    optimizer.zero_grad()
                total += loss.item()
        if args.checkpoint:
            with _reported():
                save_checkpoint(args.checkpoint, model, optimizer, updates + epoch * len(pairs))
        print(f"epoch {epoch}: {len(pairs)} examples, loss {total / len(pairs):.7g}", flush=True)
    if optimizer and not args.checkpoint:
        print("rushlight train: the weights were not kept; give --checkpoint", file=sys.stderr)


def _infer(args: argparse.Namespace, loaded: _Loaded) -> None:
    if args.checkpoint:
        if not os.path.exists(args.checkpoint):
            raise _Failure(f"there is no file {args.checkpoint}")
        with _reported():
            resume(args.checkpoint, loaded.model, None)
    if isinstance(loaded.model, rl.nn.Module):
        loaded.model.eval()
    for line, text in _lines():
        with _reported(line), rl.no_grad():
            written = _text.write_tensor(_output(loaded, _text.read_tensor(text, loaded.dtype)))
        print(written, flush=True)


def run(arguments: list[str]) -> None:
    args = _parser().parse_args(arguments)
    if args.token is None:
        args.token = os.environ.get("RUSHLIGHT_TOKEN")
    try:
        {"serve": _serve, "train": _train, "infer": _infer}[args.command](args, _load(args))
    except _Failure as failure:
        sys.exit(f"rushlight {args.command}: {failure}")
    except BrokenPipeError:  # The reader has had enough, as `head` does.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
