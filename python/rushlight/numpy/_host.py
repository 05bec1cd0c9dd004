"""What runs on the host, in NumPy itself: files, text, and Python functions of single elements."""

import functools
from typing import Any

import numpy

from rushlight._tree import tree_map
from rushlight.numpy._array import ndarray, to_tensor, wrap

__all__ = [
    "array2string",
    "array_str",
    "fromfile",
    "genfromtxt",
    "load",
    "loadtxt",
    "save",
    "savetxt",
    "savez",
    "savez_compressed",
    "vectorize",
]


def on_host(value: Any) -> Any:
    """Read-only, so that a write by NumPy fails, and is not lost in a copy."""
    if not isinstance(value, ndarray):
        return value
    host = value.to_numpy()
    host.flags.writeable = False
    return host


def _on_device(value: Any) -> Any:
    if isinstance(value, numpy.lib.npyio.NpzFile):
        with value:
            return {name: _on_device(array) for name, array in value.items()}
    return wrap(to_tensor(value)) if isinstance(value, numpy.ndarray) else value


def _hosted(function: Any) -> Any:
    @functools.wraps(function, updated=())
    def call(*args: Any, **kwargs: Any) -> Any:
        return tree_map(_on_device, function(*tree_map(on_host, args), **tree_map(on_host, kwargs)))

    return call


load, loadtxt, genfromtxt = map(_hosted, (numpy.load, numpy.loadtxt, numpy.genfromtxt))
fromfile, array2string = _hosted(numpy.fromfile), _hosted(numpy.array2string)
array_str = _hosted(numpy.array_str)
save, savetxt = _hosted(numpy.save), _hosted(numpy.savetxt)
savez, savez_compressed = _hosted(numpy.savez), _hosted(numpy.savez_compressed)


def vectorize(pyfunc: Any, *args: Any, **options: Any) -> Any:
    """A loop in Python, outside the graph. `rushlight.vmap` batches on the device."""
    return _hosted(numpy.vectorize(pyfunc, *args, **options))
