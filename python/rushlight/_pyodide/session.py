"""Runs the programs that a page sends, one after another, in one `__main__`."""

import ast
import inspect
import itertools
import linecache
import sys
import traceback
from pathlib import PurePath

import rushlight
from rushlight._pyodide import calls, host

_PLUMBING = str(PurePath(__file__).parent)
_runs = itertools.count(1)

why_no_gpu = host.why_no_gpu
rushlight.install("none" if why_no_gpu else "webgpu")


async def run(source: str) -> str | None:
    """Give the traceback if the program fails."""
    name = f"<run {next(_runs)}>"
    linecache.cache[name] = len(source), None, source.splitlines(keepends=True), name
    try:
        code = compile(source, name, "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True)
        result = eval(code, vars(sys.modules["__main__"]))
        if code.co_flags & inspect.CO_COROUTINE:
            await result
    except BaseException as error:
        if not (isinstance(error, SystemExit) and error.code in (None, 0)):
            return _report(error)
    finally:
        for stream in (sys.__stdout__, sys.__stderr__):
            if stream is not None and not stream.closed:
                stream.flush()
        calls.release_dropped()
    return None


def _report(error: BaseException) -> str:
    """The traceback, without the frames that would be native code elsewhere."""
    report = traceback.TracebackException.from_exception(error)
    report.stack[:] = [frame for frame in report.stack if not frame.filename.startswith(_PLUMBING)]
    return "".join(report.format()).rstrip()
