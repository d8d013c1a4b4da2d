"""Imports, while the component is built, all that its code could import when it runs.

A component holds the interpreter's memory and none of its files, so nothing is imported later.
"""

import contextlib
import dis
import encodings
import gc
import importlib
import importlib.util
import pkgutil
import sys
import types
import warnings
from collections.abc import Iterator

# What the interpreter's C code imports on first use.
FROM_C = ["_pylong", "_strptime", "copyreg", "unicodedata"]
# Large, and imported by the standard library only for interactive use or for what a guest lacks.
UNWANTED = {
    *("_pyrepl", "argparse", "asyncio", "concurrent", "doctest", "email", "ftplib", "getopt"),
    *("http", "multiprocessing", "optparse", "pdb", "pydoc", "site", "smtplib", "socket"),
    *("ssl", "subprocess", "tarfile", "test", "tkinter", "unittest", "webbrowser", "zipfile"),
}
IMPORT_NAME = dis.opmap["IMPORT_NAME"]


def imports_in(code: types.CodeType, package: str | None) -> Iterator[str]:
    """The modules that a function's import statements may name."""
    if IMPORT_NAME in code.co_code[::2]:
        steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
        for level, names, step in zip(steps, steps[1:], steps[2:], strict=False):
            if step.opcode == IMPORT_NAME:
                with contextlib.suppress(ImportError):
                    module = importlib.util.resolve_name("." * level.argval + step.argval, package)
                    yield module
                    yield from (f"{module}.{name}" for name in names.argval or ())
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from imports_in(constant, package)


def wanted_by(function: types.FunctionType) -> Iterator[str]:
    scope = function.__globals__
    standard = str(scope.get("__name__")).partition(".")[0] in sys.stdlib_module_names
    for name in imports_in(function.__code__, scope.get("__package__")):
        unwanted = standard and name.partition(".")[0] in UNWANTED
        if not unwanted and not name.endswith("__main__"):
            yield name


def preload() -> dict[str, str]:
    """Imports what any function imports, to a fixed point. Returns the errors of those that exist."""
    wanted = {*FROM_C, *(f"encodings.{m.name}" for m in pkgutil.iter_modules(encodings.__path__))}
    tried: set[str] = set()
    seen: set[types.FunctionType] = set()
    failures = {}
    while wanted:
        for name in sorted(wanted):
            try:
                with warnings.catch_warnings(action="ignore"):
                    importlib.import_module(name)
            except BaseException as error:  # noqa: BLE001 - a module may even exit
                if not isinstance(error, ModuleNotFoundError) or error.name != name:
                    failures[name] = f"{type(error).__name__}: {error}"
        tried |= wanted
        for found in gc.get_objects():
            if type(found) is types.FunctionType and found not in seen:
                seen.add(found)
                wanted.update(wanted_by(found))
        wanted -= tried
    return failures
