"""Writes the type stubs and docs/reference.md from the op table of the built native module."""

import keyword
from collections import defaultdict
from pathlib import Path
from typing import Any

from rushlight import _native

ROOT = Path(__file__).resolve().parent.parent
NOTICE = "Generated from the op table by scripts/generate_from_table.py. Do not edit."

Function = dict[str, Any]
Overload = dict[str, Any]

# Operations named `int`, `dtype` and the like hide those names, so the stubs use aliases.
STUB_HEADER = f"""\
# {NOTICE}
# fmt: off
# ruff: noqa
# mypy: disable-error-code="overload-overlap, overload-cannot-match, override, misc"

from builtins import bool as _bool, bytes as _bytes, complex as _complex
from builtins import float as _float, int as _int
from collections.abc import Sequence
from typing import Any, NamedTuple, Self, overload

from rushlight._device import DeviceLike, device as _device
from rushlight._dtype import dtype as _dtype, layout as _layout, memory_format as _memory_format
from rushlight._native import Handle, TensorBase
from rushlight._size import Size
from rushlight._tensor import Tensor
from rushlight.random import Generator
"""

PARAMETER_TYPES = {
    "Tensor": "Tensor",
    "Operand": "Tensor | _complex",
    "Scalar": "_complex",
    "Int": "_int",
    "Float": "_float",
    "Bool": "_bool",
    "Truth": "_bool",
    "Text": "str",
    "DType": "_dtype",
    "Device": "DeviceLike",
    "MemoryFormat": "_memory_format",
    "Layout": "_layout",
    "Generator": "Generator | Handle",
    "Ints": "Sequence[_int] | _int",
    "Floats": "Sequence[_float] | _float",
    "Tensors": "Sequence[Tensor]",
    "OptionalTensors": "Sequence[Tensor | None]",
    "Opaque": "Handle",
    "Any": "Any",
}
ITEM_TYPES = {"Ints": "_int", "Floats": "_float", "Tensors": "Tensor"}
RESULT_TYPES = {
    "": "Tensor",
    "Tensor": "Tensor",
    "None": "None",
    "Size": "Size",
    "str": "str",
    "number": "Any",
    "any": "Any",
    **{name: f"_{name}" for name in ("bool", "int", "float", "bytes", "dtype", "device")},
}

PREFIXES = {
    "torch": "torch",
    "method": "Tensor",
    "property": "Tensor",
    "functional": "F",
    "linalg": "torch.linalg",
    "fft": "torch.fft",
    "special": "torch.special",
    "scipy_linalg": "scipy.linalg",
    "scipy_special": "scipy.special",
    "init": "torch.nn.init",
    "nn_grad": "torch.nn.grad",
}

REFERENCE_HEADER = f"""\
<!-- {NOTICE} -->

# Operations

Every operation of the op table, by family. `F` is `torch.nn.functional`. A method takes `input` as
`self`, and a name that ends in `_` writes its result into `input`. `axis=` and `keepdims=` are
accepted for `dim=` and `keepdim=`. An operation that waits for values is marked "reads".
"""


def operator_stubs() -> list[str]:
    binary = "add sub mul truediv floordiv mod pow matmul and or xor lshift rshift".split()
    names = [f"{side}{name}" for name in binary for side in ("", "r", "i")]
    names.remove("imatmul")
    operand = "other: Tensor | _complex"
    return [
        *(
            f"def __{name}__(self, {operand}) -> Tensor: ..."
            for name in [*names, "lt", "le", "gt", "ge"]
        ),
        *(f"def __{name}__(self, other: Any) -> Tensor: ..." for name in ("eq", "ne")),
        *(f"def __{name}__(self) -> Tensor: ..." for name in ("neg", "pos", "abs", "invert")),
        "def __hash__(self) -> _int: ...",
        "def __getitem__(self, key: Any) -> Tensor: ...",
        "def __setitem__(self, key: Any, value: Tensor | _complex) -> None: ...",
    ]


def result_type(text: str) -> str:
    text = text.strip()
    if text.startswith("["):
        return f"tuple[{result_type(text[1:-1])}, ...]"
    if text.startswith("("):
        parts = [result_type(part) for part in text[1:-1].split(",") if part.strip()]
        return f"tuple[{', '.join(parts)}]" if "," in text else parts[0] if parts else "None"
    return f"{result_type(text[:-1])} | None" if text.endswith("?") else RESULT_TYPES[text]


def python_literal(text: str) -> str:
    return {"true": "True", "false": "False"}.get(text, text)


def parameter_list(overload: Overload, is_bound: bool, loose: bool) -> str:
    parts, positional = [], overload["positional"]
    for place, (name, kind, optional, default) in enumerate(overload["parameters"]):
        name += "_" * keyword.iskeyword(name)
        if place == positional and not loose:
            parts.append("*")
        if place == 0 and is_bound:
            parts.append("self")
        elif place == positional - 1 and loose:
            parts.append(f"*{name}: {ITEM_TYPES[kind]}")
        else:
            none = " | None" if optional or default == "None" else ""
            parts.append(f"{name}: {PARAMETER_TYPES[kind]}{none}{' = ...' if default else ''}")
    return ", ".join(parts)


def function_stub(function: Function) -> list[str]:
    is_bound, signatures = function["namespace"] in ("method", "property"), []
    for overload in function["overloads"]:
        result = (
            f"_{overload['entry']}_result"
            if overload["fields"]
            else result_type(overload["returns"])
        )
        for loose in (False, True)[: 1 + overload["loose"]]:
            signatures.append(
                f"def {function['name']}({parameter_list(overload, is_bound, loose)}) -> {result}:"
            )
    decorators = ["@overload"] * (len(signatures) > 1) + ["@property"] * (
        function["namespace"] == "property"
    )
    lines = [line for signature in signatures for line in (*decorators, f"{signature} ...")]
    lines[len(decorators)] = f"{signatures[0]} {function['doc']!r}"
    return lines


def stub(functions: list[Function], is_class: bool) -> str:
    overloads = [overload for function in functions for overload in function["overloads"]]
    results = {
        overload["entry"]: overload["fields"] for overload in overloads if overload["fields"]
    }
    lines = [STUB_HEADER]
    for entry, fields in results.items():
        lines += [
            f"class _{entry}_result(NamedTuple):",
            *(f"    {field}: Tensor" for field in fields),
            "",
        ]
    definitions = [line for function in functions for line in function_stub(function)]
    if is_class:
        lines += [
            "class TensorMethods(TensorBase):",
            *(f"    {line}" for line in operator_stubs() + definitions),
        ]
    else:
        lines += definitions
    return "\n".join(lines).rstrip() + "\n"


def readable_signature(overload: Overload) -> str:
    parts = [
        name + (f"={python_literal(default)}" if default else "")
        for name, _, _, default in overload["parameters"]
    ]
    if overload["positional"] < len(parts):
        parts.insert(overload["positional"], "*")
    result = f" -> ({', '.join(overload['fields'])})" if overload["fields"] else ""
    return f"`({', '.join(parts)}){result}`"


def reference(functions: list[Function]) -> str:
    families: dict[str, dict[str, list[Function]]] = defaultdict(lambda: defaultdict(list))
    order = list(PREFIXES)
    for function in sorted(functions, key=lambda f: (order.index(f["namespace"]), f["name"])):
        families[function["family"]][function["overloads"][0]["entry"]].append(function)
    lines = [REFERENCE_HEADER]
    for family, entries in sorted(families.items()):
        lines += [
            f"## {family.replace('_', ' ').capitalize()}",
            "",
            "| Names | Arguments | Meaning |",
            "| --- | --- | --- |",
        ]
        for entry, spellings in sorted(entries.items()):
            main = min(spellings, key=lambda f: (f["name"] != entry, f["name"].endswith("_")))
            names = ", ".join(f"`{PREFIXES[f['namespace']]}.{f['name']}`" for f in spellings)
            signatures = dict.fromkeys(map(readable_signature, main["overloads"]))
            arguments = "" if main["namespace"] == "property" else "<br>".join(signatures)
            reads = any(
                flag == "reads" for overload in main["overloads"] for flag, _ in overload["flags"]
            )
            meaning = main["doc"].replace("|", "\\|") + " (reads)" * reads
            lines.append(f"| {names} | {arguments} | {meaning} |")
        lines.append("")
    return "\n".join(lines)


def generated_files() -> dict[Path, str]:
    functions = _native.describe()
    files = {
        ROOT / "docs/reference.md": reference([f for f in functions if f["namespace"] in PREFIXES])
    }
    for module in sorted({*PREFIXES, "private", "native"} - {"property"}):
        namespaces = ("method", "property") if module == "method" else (module,)
        chosen = [function for function in functions if function["namespace"] in namespaces]
        files[ROOT / f"python/rushlight/_ops/{module}.pyi"] = stub(chosen, module == "method")
    return files


if __name__ == "__main__":
    for path, text in generated_files().items():
        path.write_text(text)
