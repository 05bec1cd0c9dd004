"""`einsum`, with its second spelling: operands that alternate with lists of numbers."""

import operator
import string
from collections.abc import Iterable
from typing import Any

from rushlight._ops import torch as _table
from rushlight._tensor import Tensor

_LETTERS = string.ascii_uppercase + string.ascii_lowercase


def _subscripts(numbers: Iterable[Any]) -> str:
    def letter(number: int) -> str:
        if not 0 <= number < len(_LETTERS):
            raise ValueError(f"einsum: subscript {number} is not within the valid range [0, 52)")
        return _LETTERS[number]

    return "".join("..." if n is Ellipsis else letter(operator.index(n)) for n in numbers)


def einsum(*args: Any) -> Tensor:
    """Sum products of the operands' elements, multiplying three or more in a cheap order.

    Takes an equation and operands, `einsum("ij,jk->ik", a, b)`, or operands with their subscripts
    and then perhaps the output's, `einsum(a, [0, 1], b, [1, 2], [0, 2])`.
    """
    if len(args) < 2:
        raise ValueError("einsum: needs an equation and an operand, or an operand and subscripts")
    if not isinstance(args[0], Tensor):
        return _table.einsum(*args)
    equation = ",".join(map(_subscripts, args[1::2]))
    if len(args) % 2:
        equation += f"->{_subscripts(args[-1])}"
    return _table.einsum(equation, args[:-1:2])
