"""Derivatives and batching as transforms of functions. They nest, in any order."""

from typing import TYPE_CHECKING

from rushlight import _missing
from rushlight.func._derivatives import grad, grad_and_value, jvp, linearize, vjp
from rushlight.func._jacobians import hessian, jacfwd, jacrev
from rushlight.func._modules import (
    functional_call,
    replace_all_batch_norm_modules_,
    stack_module_state,
)
from rushlight.func._vmap import vmap

__all__ = [
    "functional_call",
    "grad",
    "grad_and_value",
    "hessian",
    "jacfwd",
    "jacrev",
    "jvp",
    "linearize",
    "replace_all_batch_norm_modules_",
    "stack_module_state",
    "vjp",
    "vmap",
]

if not TYPE_CHECKING:
    __getattr__ = _missing.module_getattr(__name__)
