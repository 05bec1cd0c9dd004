"""The command line: runs a program as `python` would, with Rushlight as `torch`."""

import builtins
import os
import runpy
import sys
from importlib.machinery import SourceFileLoader
from types import ModuleType, TracebackType
from typing import NoReturn

import rushlight

_USAGE = """\
usage: python -m rushlight [--gpu CHOICE] (SCRIPT | -m MODULE | -c CODE | -) [ARGUMENT ...]
       rushlight (info | serve | train | infer) [--help]

Runs a program with Rushlight as `torch`. `info` lists versions and devices. `serve`, `train` and
`infer` work on a model's file or URL.

  --gpu CHOICE  what the device "cuda" names: auto (a real GPU, if there is one; the default),
                webgpu (any adapter), cuda or none
  --version     print Rushlight's version"""


def _refuse(problem: str) -> NoReturn:
    print(f"rushlight: {problem}", file=sys.stderr)
    sys.exit(2)


def main() -> None:
    arguments, gpu = sys.argv[1:], None
    while arguments and arguments[0].partition("=")[0] == "--gpu":
        _, equals, gpu = arguments.pop(0).partition("=")
        if not equals:
            gpu = arguments.pop(0) if arguments else _refuse("--gpu needs a choice")
    if not arguments:
        _refuse(f"nothing to run\n{_USAGE}")
    if arguments[0] in ("-h", "--help", "-V", "--version"):
        print(_USAGE if "h" in arguments[0] else f"Rushlight {rushlight.version.rushlight}")
        return
    try:
        rushlight.install(gpu)
    except (ValueError, NotImplementedError) as error:
        _refuse(str(error))
    if arguments == ["info"]:
        from rushlight._info import report

        print(report())
        return
    try:
        if arguments[0] in ("serve", "train", "infer"):
            from rushlight.remote._commands import run

            run(arguments)
        else:
            _run(arguments[0], arguments[1:])
    except Exception as error:
        error.__traceback__ = _without_launcher(error.__traceback__)
        sys.last_value = error  # As `python` does: a rank that is leaving looks there.
        sys.excepthook(type(error), error, error.__traceback__)
        sys.exit(1)


def _without_launcher(frames: TracebackType | None) -> TracebackType | None:
    while frames and frames.tb_frame.f_globals.get("__name__") in (__name__, "runpy"):
        frames = frames.tb_next
    return frames


def _run(target: str, rest: list[str]) -> None:
    if target[:2] in ("-m", "-c"):
        option = target[:2]
        text = target[2:] or (rest.pop(0) if rest else _refuse(f"{option} needs an argument"))
        _become_main([option, *rest], os.getcwd() if option == "-m" else "")
        if option == "-m":
            # Under its alias, a module has no code of its own to run.
            name = text.replace("torch", "rushlight", 1) if text.startswith("torch.") else text
            runpy._run_module_as_main(name)  # type: ignore[attr-defined]
        else:
            _execute(text, "<string>")
    elif target == "-":
        _become_main([target, *rest], "")
        _execute(sys.stdin.read(), "<stdin>")
    elif target.startswith("-"):
        _refuse(f"unknown option {target}\n{_USAGE}")
    elif os.path.isdir(target) or target.endswith((".zip", ".pyz")):
        _become_main([target, *rest], os.path.abspath(target))
        runpy._run_module_as_main("__main__", alter_argv=False)  # type: ignore[attr-defined]
    else:
        _run_script(target, rest)


def _run_script(script: str, rest: list[str]) -> None:
    path = os.path.abspath(script)
    try:
        with open(path, "rb") as file:
            source = file.read()
    except OSError as error:
        _refuse(f"can't open file {script!r}: {error.strerror}")
    program = _become_main([script, *rest], os.path.dirname(os.path.realpath(script)))
    program.__file__, program.__loader__ = path, SourceFileLoader("__main__", path)
    _execute(source, path)


def _become_main(argv: list[str], search_path: str) -> ModuleType:
    """Give the program a `__main__` of its own for good: pickles and child processes look there."""
    sys.argv[:] = argv
    if not sys.flags.safe_path:
        sys.path[0] = search_path
    program = sys.modules["__main__"] = ModuleType("__main__")
    vars(program)["__builtins__"] = builtins
    return program


def _execute(source: str | bytes, filename: str) -> None:
    exec(compile(source, filename, "exec", dont_inherit=True), vars(sys.modules["__main__"]))
