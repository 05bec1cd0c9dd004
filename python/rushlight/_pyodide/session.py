"""Serves the calls of a page's `Runtime`, one after another, in one `__main__`."""

import ast
import asyncio
import contextlib
import errno
import gc
import importlib
import inspect
import itertools
import json
import linecache
import sys
import traceback
from collections.abc import Callable
from pathlib import PurePath
from types import CodeType
from typing import Any

import rushlight
from rushlight import _native
from rushlight._pyodide import calls, host, interrupts, values

_PLUMBING = str(PurePath(__file__).parent)
_SPARE_BYTES = 1 << 21
_MAX_TRACEBACK = 20_000
_runs = itertools.count(1)
_variables = vars(sys.modules["__main__"])
_at_start = dict(_variables)
_imported: dict[str, object] = {}
_serving: list[asyncio.Task[Any] | None] = []

why_no_gpu = host.why_no_gpu
rushlight.install("none" if why_no_gpu else "webgpu")
interrupts.install()


async def serve(name: str, arguments: str, buffers: Any, keep: Callable[[memoryview], int]) -> str:
    """Call a function of this module. Gives its result, a traceback, and whether memory ran out."""
    _serving[:] = [asyncio.current_task()]
    spare = []  # Given up to report that memory has run out.
    try:
        spare.append(bytes(_SPARE_BYTES))
        given = values.decode(json.loads(arguments), lambda place: buffers[place].to_bytes())
        result = globals()[name](*given)
        result = await result if inspect.iscoroutine(result) else result
        return json.dumps(values.encode([result, None, False], keep))
    except BaseException as error:
        spare.clear()
        is_full = isinstance(error, MemoryError | rushlight.OutOfMemoryError) or (
            isinstance(error, OSError) and error.errno == errno.ENOSPC
        )
        return json.dumps(["list", [None, _report(error), is_full]])
    finally:
        _serving.clear()
        for stream in (sys.__stdout__, sys.__stderr__):
            if stream is not None and not stream.closed:
                stream.flush()
        calls.release_dropped()


def cancel() -> None:
    """Interrupt a program that is waiting, whether in an `await` or for the GPU."""
    for task in filter(None, _serving):
        if getattr(task.get_coro(), "cr_running", False):
            interrupts.postpone()
        else:
            task.cancel()


def cpu_bytes() -> int:
    return int(_native.memory("cpu")[2])


async def run(source: str, variables: dict[str, Any], shows_result: bool) -> None:
    name = f"<run {next(_runs)}>"
    linecache.cache[name] = len(source), None, source.splitlines(keepends=True), name
    tree = compile(source, name, "exec", ast.PyCF_ONLY_AST | ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
    last = tree.body[-1] if tree.body and shows_result else None
    if isinstance(last, ast.Expr):
        tree.body.pop()
    set_globals(variables)
    try:
        await _evaluate(_compiled(tree, name, "exec"))
        if isinstance(last, ast.Expr):
            result = await _evaluate(_compiled(ast.Expression(last.value), name, "eval"))
            if result is not None and not source.rstrip().endswith(";"):
                importlib.import_module("rushlight.display").show(result)
    except SystemExit as exit:
        if exit.code not in (None, 0):
            raise
    finally:
        _note_imports(tree)
        if screen := sys.modules.get("rushlight.display._screen"):
            screen.redraw_stale()


async def run_profiled(*arguments: Any) -> dict[str, int]:
    with rushlight.profiler.counters() as seen:
        await run(*arguments)
    counts = {name: getattr(seen, name) for name in ("kernels", "compiles", "fallbacks")}
    return {**counts, "peakBytes": seen.peak_bytes}


def set_globals(variables: dict[str, Any]) -> None:
    for name in variables:
        if not (isinstance(name, str) and name.isidentifier()):
            raise ValueError(f"{name!r} is not a name for a variable")
    _variables.update(variables)


def get_global(name: str) -> list[Any]:
    return [_variables[name]] if name in _variables else []


def delete_global(name: str) -> bool:
    return _variables.pop(name, _variables) is not _variables


def clear_state() -> None:
    kept = {
        name: value
        for name, value in _variables.items()
        if inspect.ismodule(value) or _imported.get(name, _imported) is value
    }
    _variables.clear()
    _variables.update(kept, **_at_start)
    collect()


def collect() -> None:
    gc.collect()
    for device in ("cpu",) if why_no_gpu else ("cpu", "webgpu"):
        _native.empty_cache(device)


def _compiled(tree: Any, name: str, mode: str) -> CodeType:
    code: CodeType = compile(tree, name, mode, ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True)
    return code


async def _evaluate(code: CodeType) -> Any:
    result = eval(code, _variables)
    return await result if code.co_flags & inspect.CO_COROUTINE else result


def _note_imports(tree: ast.AST) -> None:
    """Remember what each `from a import b` has bound, which `clear_state` keeps."""
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom) and (module := sys.modules.get(node.module or "")):
            for alias in node.names:
                with contextlib.suppress(KeyError):
                    if alias.name == "*":
                        _imported.update(vars(module))
                    else:
                        _imported[alias.asname or alias.name] = vars(module)[alias.name]


def _report(error: BaseException) -> str:
    """The traceback, without the frames that would be native code elsewhere."""
    report = traceback.TracebackException.from_exception(error)
    report.stack[:] = [frame for frame in report.stack if not frame.filename.startswith(_PLUMBING)]
    text, half = "".join(report.format()).rstrip(), _MAX_TRACEBACK // 2
    return text if len(text) <= _MAX_TRACEBACK else f"{text[:half]}\n[...]\n{text[-half:]}"
