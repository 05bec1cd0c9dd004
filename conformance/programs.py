"""Writes PyTorch samples out as cases, and runs them under PyTorch for their expected values."""

import contextlib
import random
import re
from collections import Counter
from collections.abc import Container, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from textwrap import indent
from types import EllipsisType
from typing import Any

import torch
from cases import DERIVATIVES, Array, Case
from compare import Unfair, with_slack

_WIDER = {"float32": "float64", "bfloat16": "float64", "complex64": "complex128"}


@dataclass
class Sheet:
    """How to sample one entry, its cases so far, and a count of those dropped by reason."""

    max_samples: int
    reference_inputs: bool
    cases: list[Case] = field(default_factory=list)
    dropped: Counter[str] = field(default_factory=Counter)

    def pick(self, samples: Iterable[Any]) -> list[Any]:
        pool = list(samples)
        return random.sample(pool, min(len(pool), self.max_samples))

    @contextlib.contextmanager
    def attempt(self) -> Iterator[None]:
        try:
            yield
        except Unfair as reason:
            self.dropped[str(reason)] += 1


class Program:
    """Names the tensors of one sample and adds its cases to a sheet.

    A `body` is code that assigns the result of the call to `y`; `setup` runs before each body.
    """

    def __init__(self, sheet: Sheet, dtype: str, precision: str | None = None) -> None:
        self.sheet, self.dtype, self.precision = sheet, dtype, precision or dtype
        self.setup = ""
        self.differentiable: list[str] = []
        self._names: dict[torch.Tensor, str] = {}  # tensors hash by identity
        self._arrays: dict[str, Array] = {}

    def spell(self, value: Any) -> str:
        """Source text for a value, in which `torch` may be any drop-in."""
        match value:
            case torch.Tensor():
                return self._names.get(value) or self._name(value)
            case torch.Size():
                return f"torch.Size({list(value)})"
            case torch.device() | "cpu":
                return "device"
            case list():
                return f"[{self.arguments(value)}]"
            case tuple():
                return f"({self.arguments(value)}{',' * (len(value) == 1)})"
            case dict():
                return (
                    "{"
                    + ", ".join(f"{key!r}: {self.spell(item)}" for key, item in value.items())
                    + "}"
                )
            case float() | int() | slice() | torch.dtype() | torch.layout() | torch.memory_format():
                return str(value)
            case None | complex() | str() | EllipsisType():
                return repr(value)
            case torch.nn.PairwiseDistance():
                return f"torch.nn.PairwiseDistance({value.norm}, {value.eps}, {value.keepdim})"
            case torch.nn.TransformerEncoderLayer(self_attn=attention, linear1=linear):
                sizes = (
                    attention.embed_dim,
                    attention.num_heads,
                    linear.out_features,
                    value.dropout.p,
                )
                style = value.activation, value.norm1.eps, attention.batch_first, value.norm_first
                arguments = self.arguments([*sizes, *style, linear.bias is not None])
                return f"torch.nn.TransformerEncoderLayer({arguments})"
        if vars(torch.nn.functional).get(getattr(value, "__name__", "")) is value:
            return f"torch.nn.functional.{value.__name__}"
        raise Unfair(f"takes a {type(value).__name__}")

    def arguments(self, args: Iterable[Any], kwargs: Mapping[str, Any] | None = None) -> str:
        named = (f"{key}={self.spell(value)}" for key, value in (kwargs or {}).items())
        return ", ".join([*map(self.spell, args), *named])

    def probe(self, body: str) -> dict[str, Any]:
        """Runs a body under PyTorch and returns its variables."""
        scope = self._case("forward", body).scope(torch, "cpu")
        with _supported():
            exec(self.setup, scope)  # noqa: S102
            generator = torch.get_rng_state()
            exec(body, scope)  # noqa: S102
        if not generator.equal(torch.get_rng_state()):
            raise Unfair("random")
        return scope

    def add(self, check: str, code: str, kept: Container[str] = ()) -> None:
        """Adds a case that expects whatever PyTorch makes of the code."""
        with self.sheet.attempt():
            case = self._case(check, code)
            with _supported():
                expected = case.run(torch, "cpu")
            if check == "errors" and expected in ("no exception", "NotImplementedError"):
                raise Unfair("no error by the public name, or one that only marks a gap in PyTorch")
            if (
                check != "errors"
                and self.dtype in _WIDER
                and (self.precision != "exact" or check in DERIVATIVES)
            ):
                precise = expected
                with contextlib.suppress(RuntimeError):  # not every call has a float64 form
                    precise = _widen(case).run(torch, "cpu")
                expected = with_slack(case, expected, precise)
            self.sheet.cases.append(
                replace(case, expected=expected, kept=tuple(t for t in case.tensors if t in kept))
            )

    def forward(self, body: str, *extras: str) -> None:
        """The result, its named fields, and the arguments that change; the rest must not."""
        scope = self.probe(body)
        fields = [f"y.{name}" for name in getattr(scope["y"], "__match_args__", ())]
        used = {name: before for before, name in self._names.items() if name in scope}
        changed = [
            name
            for name, before in used.items()
            if scope[name]._version or not before.equal(scope[name])
        ]
        kept = used.keys() - changed
        self.add("forward", f"{body}\nout = {', '.join(['y', *fields, *changed, *extras])}", kept)

    def in_place(self, call: str, target: str) -> None:
        """The call must return its target, and an alias of that must see the change."""
        code = f"alias = {target}.detach()\nout = {call} is {target}, {target}, alias"
        with self.sheet.attempt():
            self.probe(code)
            self.add("in-place", code)

    def derivatives(
        self, body: str, parameters: Iterable[str] = (), *, second: bool, jvp: bool
    ) -> None:
        """Products of the derivatives with fixed random vectors."""
        inputs = [*self.differentiable, *parameters]
        start = "".join(f"{name}.requires_grad_()\n" for name in self.differentiable) + body
        scope = self.probe(start)
        outputs = {
            path: tensor for path, tensor in _leaves(scope["y"], "y") if tensor.requires_grad
        }
        if not inputs or not outputs:
            return
        cotangents = self._random_like(outputs.values())
        tuples = ", ".join(map(_tuple_of, (outputs, inputs, cotangents)))
        grad = f"torch.autograd.grad({tuples}, allow_unused=True"
        self.add("grad", f"{start}\nout = {grad})")
        if jvp:
            function = f"def f({', '.join(inputs)}):\n"
            function += indent(f"{body}\nreturn {_tuple_of(outputs)}", "    ")
            tangents = self._random_like(scope[name] for name in inputs)
            call = f"torch.func.jvp(f, {_tuple_of(inputs)}, {_tuple_of(tangents)})"
            self.add("jvp", f"{function}\nout = {call}[1]")
        if second:
            start += (
                "".join(f"\n{name}.requires_grad_()" for name in cotangents)
                + f"\ng = {grad}, create_graph=True)"
            )
            # A gradient of zero need not be part of the graph; any other depends on the cotangents.
            live = {
                path: g
                for path, g in _leaves(self.probe(start)["g"], "g")
                if g.requires_grad and g.any()
            }
            if live:
                lists = map(
                    _tuple_of, (live, inputs + cotangents, self._random_like(live.values()))
                )
                self.add(
                    "grad2",
                    f"{start}\nout = torch.autograd.grad({', '.join(lists)}, allow_unused=True)",
                )

    def _random_like(self, tensors: Iterable[torch.Tensor]) -> list[str]:
        return [self.spell(torch.randn(tensor.shape, dtype=tensor.dtype)) for tensor in tensors]

    def _name(self, tensor: torch.Tensor) -> str:
        if tensor.layout != torch.strided or not tensor.is_cpu:
            raise Unfair("takes a sparse or meta tensor")
        plain = tensor.detach().resolve_conj().resolve_neg()
        stored = plain.untyped_storage().nbytes() // plain.element_size()
        if max(stored, plain.numel()) > 20_000 or plain.dim() > 32:
            raise Unfair("a tensor of over 20,000 elements or 32 dimensions")
        name = self._names[tensor] = f"t{len(self._names)}"
        if plain.is_contiguous() and (plain.storage_offset() == 0 or plain.numel() == 0):
            self._arrays[name] = Array.of(plain)
        else:
            view = tuple(plain.shape), plain.stride(), int(plain.storage_offset())
            self._arrays[name] = replace(Array.of(plain.as_strided((stored,), (1,), 0)), view=view)
        if tensor.requires_grad:
            self.differentiable.append(name)
        return name

    def _case(self, check: str, code: str) -> Case:
        code = self.setup + code
        tensors = {name: self._arrays[name] for name in re.findall(r"\bt\d+\b", code)}
        return Case(check, self.dtype, self.precision, tensors, code)


@contextlib.contextmanager
def _supported() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        raise Unfair("PyTorch rejects this form of the call") from error


def _widen(case: Case) -> Case:
    def widen(array: Array) -> Array:
        dtype = _WIDER.get(array.dtype)
        return (
            replace(array, dtype=dtype, data=array.numpy().astype(dtype).tobytes())
            if dtype
            else array
        )

    code = case.code.replace(f"torch.{case.dtype}", f"torch.{_WIDER[case.dtype]}")
    return replace(
        case, code=code, tensors={name: widen(array) for name, array in case.tensors.items()}
    )


def _leaves(value: Any, path: str) -> Iterator[tuple[str, torch.Tensor]]:
    if isinstance(value, torch.Tensor):
        yield path, value
    elif isinstance(value, list | tuple):
        for i, item in enumerate(value):
            yield from _leaves(item, f"{path}[{i}]")


def _tuple_of(names: Iterable[str]) -> str:
    return f"({', '.join(names)},)"
