"""One call: sets up as `python3` would, runs the code, and shuts down as it would."""

import atexit
import builtins
import gc
import io
import json
import linecache
import os
import sys
from types import ModuleType
from typing import Any

from sandbox import files, report
from sandbox.frames import frameless

CODE_FILENAME = "<code>"
RECURSION_LIMIT = 35_000
"""Enough for 10,000 levels that each pass through a decorator and a generator."""
STDIN_FILE = "/tmp/.stdin"


class Refusal(Exception):
    """The input cannot be run."""


def run(text: str) -> str | None:
    """Runs the tool on its input. Returns what went wrong, if anything did."""
    try:
        source, filename = _set_up(json.loads(text))
    except (Refusal, OSError, TypeError, ValueError) as error:
        return str(error)
    known = len(sys.modules)
    try:
        _execute(source, filename)
        failure = None
    except BaseException as error:
        # Both come first, since there may be no room for a call.
        report.reserve = None
        sys.setrecursionlimit(RECURSION_LIMIT)
        failure = report.ending(error)
    unwritten = _shut_down(known)
    return failure or unwritten


def _set_up(request: dict[str, Any]) -> tuple[str | bytes, str]:
    """Returns the source to run, and its name."""
    code, file = request.get("code"), request.get("file")
    if (code is None) == (file is None):
        raise Refusal("give either `code`, the source to run, or `file`, the path of a script")
    folder = os.environ.get("PWD", "/tmp")
    try:
        os.chdir(folder)
    except OSError as error:
        raise Refusal(f"cannot work in {folder}, which PWD names: {error.strerror}") from None
    sys.path.insert(0, folder)
    sys.argv[:] = [file or "-c", *request.get("args", ())]
    sys.setrecursionlimit(RECURSION_LIMIT)
    if request.get("stdin"):
        _replace_stdin(request["stdin"])

    main = sys.modules["__main__"] = ModuleType("__main__")
    vars(main)["__builtins__"] = builtins
    if code is not None:
        lines = io.StringIO(code, newline=None).readlines()
        linecache.cache[CODE_FILENAME] = len(code), None, lines, CODE_FILENAME
        return code, CODE_FILENAME
    path = main.__file__ = os.path.abspath(request["file"])
    if os.path.dirname(path) != folder:
        sys.path.insert(0, os.path.dirname(path))
    try:
        with open(path, "rb") as script:
            return script.read(), path
    except OSError as error:
        raise Refusal(f"cannot read {path}: {error.strerror}") from None


def _replace_stdin(text: str) -> None:
    """Makes descriptor 0 a file with the text, so that `open(0)` reads it as `sys.stdin` does."""
    with open(STDIN_FILE, "wb") as file:
        file.write(text.encode())
    os.close(0)
    os.open(STDIN_FILE, os.O_RDONLY)
    os.unlink(STDIN_FILE)


@frameless
def _execute(source: str | bytes, filename: str) -> None:
    exec(compile(source, filename, "exec", dont_inherit=True), vars(sys.modules["__main__"]))


def _shut_down(known: int) -> str | None:
    """Runs exit handlers and destructors, and flushes files. Returns why one could not be flushed.

    `known` is how many modules there were before the code ran.
    """
    sys.settrace(None)
    sys.setprofile(None)
    atexit._run_exitfuncs()
    # Held, so that they are still open for the destructors of what writes to them.
    held = [*files.written, sys.stdout, sys.stderr]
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
    if len(modules) >= known:
        for name in list(modules)[known - 1 :]:
            if not str(getattr(modules[name], "__file__", files.ROOT)).startswith(files.ROOT):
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
