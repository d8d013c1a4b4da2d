"""One call: sets up as `python3` would, runs the code, and shuts down as it would."""

import atexit
import builtins
import gc
import io
import json
import linecache
import os
import site
import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any

from sandbox import children, files, library, project, report, system, threads

CODE_FILENAME = "<code>"
RECURSION_LIMIT = 35_000
"""Enough for 10,000 levels that each pass through a decorator and a generator."""
STDIN_FILE = "/tmp/.stdin"
PATH_FILES = f"{library.PACKAGES}/.paths"
"""The names of the packages' .pth files, listed at install so that no call lists their folder."""
UNFLUSHED = 120
"""The status of `python3` when it cannot write its output at the end."""

before_exit: list[Callable[[], object]] = []
"""What a build wants done once the code has ended."""
optimization = 0


class Refusal(Exception):
    """The input cannot be run."""


def run(text: str) -> str | None:
    """Runs the tool on its input. Returns what went wrong, if anything did."""
    try:
        code = _set_up(json.loads(text))
    except (Refusal, OSError, TypeError, ValueError) as error:
        return str(error)
    return execute(code).failure


def _set_up(request: dict[str, Any]) -> Callable[[], object]:
    code = request.get("code")
    file = request.get("file")
    if (code is None) == (file is None):
        raise Refusal("give either `code`, the source to run, or `file`, the path of a script")
    if request.get("stdin"):
        _replace_stdin(request["stdin"])
    files.open_standard_streams(is_buffered=False)
    try:
        enter(os.environ.get("PYTHONPATH", ""))
    except OSError as error:
        raise Refusal(
            f"cannot work in {error.filename}, which PWD names: {error.strerror}"
        ) from None
    sys.path.insert(0, os.getcwd())
    sys.argv[:] = [file or "-c", *request.get("args", ())]
    sys.setrecursionlimit(RECURSION_LIMIT)
    if code is not None:
        return source(code, CODE_FILENAME)
    path = os.path.abspath(request["file"])
    if os.path.dirname(path) != os.getcwd():
        sys.path.insert(0, os.path.dirname(path))
    try:
        return script(path)
    except OSError as error:
        raise Refusal(f"cannot read {path}: {error.strerror}") from None


def _replace_stdin(text: str) -> None:
    """Makes descriptor 0 a file with the text, so that `open(0)` reads it as `sys.stdin` does."""
    with open(STDIN_FILE, "wb") as file:
        file.write(text.encode())
    os.close(0)
    os.open(STDIN_FILE, os.O_RDONLY)
    os.unlink(STDIN_FILE)


def enter(python_path: str) -> None:
    """Goes to the working folder, and makes `sys.path` and an empty `__main__`."""
    os.chdir(os.environ.get("PWD", "/tmp"))
    main = sys.modules["__main__"] = ModuleType("__main__")
    vars(main)["__builtins__"] = builtins
    given = [os.path.abspath(entry) for entry in python_path.split(os.pathsep) if entry]
    sys.path[:] = [*given, *system.LIBRARY, *project.find(), library.PACKAGES]
    if os.access(PATH_FILES, os.F_OK):
        with open(PATH_FILES, encoding="utf-8") as names:
            for name in names.read().splitlines():
                site.addpackage(library.PACKAGES, name, None)


def source(code: str | bytes, filename: str) -> Callable[[], object]:
    """What runs some source that is in no file."""

    def run_it() -> None:
        text = code if isinstance(code, str) else code.decode(errors="replace")
        lines = io.StringIO(text, newline=None).readlines()
        linecache.cache[filename] = len(text), None, lines, filename
        _run_as_main(code, filename)

    return run_it


def script(path: str) -> Callable[[], object]:
    """What runs the script at an absolute path."""
    with open(path, "rb") as file:
        code = file.read()
    sys.modules["__main__"].__file__ = path
    return lambda: _run_as_main(code, path)


def _run_as_main(code: str | bytes, filename: str) -> None:
    compiled = compile(code, filename, "exec", dont_inherit=True, optimize=optimization)
    exec(compiled, vars(sys.modules["__main__"]))


def execute(code: Callable[[], object]) -> report.Ending:
    """Runs the code, then the threads that it left, and shuts down."""
    known = len(sys.modules)
    ending = report.SUCCESS
    for step in (code, threads.finish, *before_exit, _run_exit_handlers):
        try:
            step()
        except BaseException as error:
            # Both come first, since there may be no room for a call.
            report.reserve = None
            sys.setrecursionlimit(RECURSION_LIMIT)
            # A thread that cannot go on may be why the code failed, and is then not told of twice.
            if not (ending.status and step is threads.finish):
                failed = report.ending(error)
                ending = ending if ending.status else failed
    unwritten = _shut_down(known)
    try:
        children.finish()
    except RuntimeError:
        pass  # A thread that cannot go on has been reported, or is a daemon.
    if unwritten and not ending.status:
        os.write(2, f"{unwritten}\n".encode())
        return report.Ending(UNFLUSHED, unwritten)
    return ending


def _run_exit_handlers() -> None:
    sys.settrace(None)
    sys.setprofile(None)
    atexit._run_exitfuncs()


def _shut_down(known: int) -> str | None:
    """Runs destructors, and flushes files. Returns why one could not be flushed.

    `known` is how many modules there were before the code ran.
    """
    # Held, so that they are still open for the destructors of what writes to them.
    held: list[Any] = [*files.written, sys.stdout, sys.stderr, sys.__stdout__, sys.__stderr__]
    modules = sys.modules
    main = modules.pop("__main__", None)
    # A collection may close a file before the wrapper that still holds some of its text.
    for value in list(getattr(main, "__dict__", {}).values()):
        if type(value) is io.TextIOWrapper:
            try:
                value.flush()
            except OSError, ValueError:
                pass  # It is closed, or is tried again below.
    main = value = None
    installed = (*system.LIBRARY, library.PACKAGES)
    if len(modules) >= known:
        for name in list(modules)[known - 1 :]:
            if not str(getattr(modules[name], "__file__", installed[0])).startswith(installed):
                del modules[name]
    gc.collect()
    failure = None
    for file in [*held, *files.written]:
        try:
            if hasattr(file, "flush") and not getattr(file, "closed", False):
                file.flush()
        except ValueError:
            pass  # It was detached from its buffer.
        except Exception as error:
            failure = f"cannot write {getattr(file, 'name', 'a file')} at the end: {error}"
    return failure
