"""Export to ONNX, which Rushlight lacks. Libraries ask whether it is under way."""

from typing import TYPE_CHECKING

from rushlight import _missing


def register_custom_op_symbolic(
    symbolic_name: str, symbolic_fn: object, opset_version: int
) -> None:
    """Drop the rule, which only `export` would use."""


def is_in_onnx_export() -> bool:
    return False


if not TYPE_CHECKING:
    __getattr__ = _missing.module_getattr(__name__)
