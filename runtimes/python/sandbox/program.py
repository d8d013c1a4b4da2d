"""The commands `python`, `python3`, `pytest` and `pip`."""

import getopt
import importlib.machinery
import os
import runpy
import sys
import warnings
import zipfile
from collections.abc import Callable
from typing import Any

from sandbox import commands, files, pip, report, runner, system

USAGE = """usage: python3 [option] ... [-c cmd | -m mod | file | -] [arg] ...
-c cmd : run the program in a string          -m mod : run a module as a script
-u     : write stdout and stderr unbuffered   -W arg : control warnings
-O     : skip assert statements               -P, -I : keep the script's folder out of sys.path
-E     : ignore PYTHON* variables             -V     : print the version
-B, -S, -X opt, -b, -q and -s change nothing here."""
RECURSION_LIMIT = 1000 + 10
"""That of `python3`, and the frames that lie under the code's."""


class _Misuse(Exception):
    """The command line cannot be run."""


def main() -> int:
    """Runs the command that this process was started as. Returns its status."""
    name, *args = sys.orig_argv = system.arguments()
    name = os.path.basename(name)
    os.environ.setdefault("PATH", os.pathsep.join(commands.SYSTEM_FOLDERS))
    if name == "pytest":
        args = ["-P", "-m", "pytest", *args]
    elif name.startswith("pip"):
        args = ["-m", "pip", *args]
    try:
        code = _prepare(args)
    except (_Misuse, getopt.GetoptError) as error:
        sys.stderr.write(f"{name}: {error}\n")
        return 2
    return runner.execute(code).status


def _options(args: list[str]) -> tuple[list[tuple[str, str]], list[str]]:
    """Python's own options, which end at `-c` or `-m`, and the rest."""
    for count in range(1, len(args) + 1):
        try:
            options, rest = getopt.getopt(args[:count], "BEIOPSVW:X:bc:hm:qsu", ["help", "version"])
        except getopt.GetoptError:
            if count == len(args) or not args[count - 1].endswith(("W", "X", "c", "m")):
                raise
            continue
        if rest or count == len(args) or (options and options[-1][0] in ("-c", "-m")):
            return options, [*rest, *args[count:]]
    return [], []


def _prepare(args: list[str]) -> Callable[[], object]:
    """Sets up as the command line says. Returns what runs the code."""
    options, rest = _options(args)
    given = dict(options)
    variables: Any = {} if "-E" in given or "-I" in given else os.environ
    files.open_standard_streams(
        is_buffered=not ("-u" in given or variables.get("PYTHONUNBUFFERED"))
    )
    if "-V" in given or "--version" in given:
        return lambda: print(f"Python {sys.version.split()[0]}")
    if "-h" in given or "--help" in given:
        return lambda: print(USAGE)
    runner.enter(variables.get("PYTHONPATH", ""))
    sys.setrecursionlimit(RECURSION_LIMIT)
    if levels := sum(option == "-O" for option, _ in options):
        _optimize(min(levels, 2))
    sys.warnoptions += filter(None, variables.get("PYTHONWARNINGS", "").split(","))
    sys.warnoptions += [value for option, value in options if option == "-W"]
    vars(warnings)["_processoptions"](sys.warnoptions)
    is_safe = "-P" in given or "-I" in given or variables.get("PYTHONSAFEPATH")

    def put_first(folder: str) -> None:
        sys.path[:0] = [] if is_safe else [folder]

    if "-c" in given:
        sys.argv[:] = ["-c", *rest]
        put_first("")
        return runner.source(given["-c"], "<string>")
    if "-m" in given:
        sys.argv[:] = ["-m", *rest]
        put_first(os.getcwd())
        return lambda: _run_module(given["-m"])
    sys.argv[:] = rest or [""]
    if not rest or rest[0] == "-":
        put_first("")
        return runner.source(sys.stdin.buffer.read(), "<stdin>")
    path = os.path.abspath(rest[0])
    if os.path.isdir(path) or (path.endswith((".pyz", ".zip")) and zipfile.is_zipfile(path)):
        sys.path.insert(0, path)
        return lambda: vars(runpy)["_run_module_as_main"]("__main__", alter_argv=False)
    put_first(os.path.dirname(os.path.realpath(path)))
    try:
        return runner.script(path)
    except OSError as error:
        why = f"[Errno {error.errno}] {error.strerror}"
        raise _Misuse(f"can't open file {path!r}: {why}") from None


def _run_module(name: str) -> None:
    if name == "pip":
        sys.exit(pip.main(sys.argv[1:]))
    try:
        vars(runpy)["_run_module_as_main"](name)
    except SystemExit as leaving:
        if leaving.code == f"{sys.executable}: No module named {name}":
            leaving.code = f"{leaving.code}. {report.advice(name)}"
        raise


def _optimize(level: int) -> None:
    """Has the code, and the modules that it imports from source, compiled as under `-O`."""
    runner.optimization = level
    loader: Any = importlib.machinery.SourceFileLoader
    loader.source_to_code = lambda _, data, path, *rest, **options: compile(
        data, path, "exec", dont_inherit=True, optimize=level
    )
