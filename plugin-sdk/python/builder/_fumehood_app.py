"""The component's exports, over the tools of the author's `plugin` module.

`fumehood build` runs this module once, and keeps the interpreter's memory. Until then the project
is at /0, its dependencies are at /1, and this folder is at /2, with `package.json` in it.
"""

import contextlib
import importlib
import importlib.machinery
import json
import linecache
import logging
import os
import re
import sys
import traceback
from pathlib import Path

from _fumehood_preload import preload
from componentize_py_types import Err  # type: ignore[import-not-found]
from fumehood_sdk._tools import TOOLS, ToolError

PROJECT, HERE = Path("/0"), Path("/2")
MACHINERY = ("/2/", "/0/fumehood_sdk/_tools.py", "<frozen importlib", "/python/importlib/__init__")
ADVICE = (
    "Only modules that an import statement names are built in. If it comes from a package, "
    "add that to `dependencies` in pyproject.toml."
)


def explain(error: BaseException) -> str:
    """An exception as its author wants to see it: their own frames, by the paths that they know."""
    if isinstance(error, ToolError):
        return str(error)
    if isinstance(error, ModuleNotFoundError):
        why = FAILED_IMPORTS.get(error.name or "")
        error.add_note(f"During the build, importing it gave {why}" if why else ADVICE)
    report = traceback.TracebackException.from_exception(error)
    report.stack[:] = [frame for frame in report.stack if not frame.filename.startswith(MACHINERY)]
    return re.sub(r'File "/[01]/', 'File "', "".join(report.format())).rstrip()


def forget_files() -> None:
    """Keeps the project's source for tracebacks, and stops all search for any other."""
    for path in PROJECT.rglob("*.py"):
        with contextlib.suppress(SyntaxError, UnicodeError):
            linecache.getlines(str(path))
    linecache.updatecache = lambda *_, **__: []
    linecache.checkcache = lambda *_, **__: None
    sys.path.clear()
    sys.meta_path.remove(importlib.machinery.PathFinder)


class Tools:
    """`fumehood:plugin/tools`."""

    def describe(self) -> str:
        return DESCRIPTION

    def call(self, tool: str, input: str) -> str:
        try:
            if tool not in TOOLS:
                raise ToolError(f"this plugin has no tool named {tool!r}")
            if folder := os.environ.get("PWD"):
                with contextlib.suppress(OSError):
                    os.chdir(folder)
            return TOOLS[tool].call(input)
        except BaseException as error:  # noqa: BLE001 - whatever escapes is a bare trap
            raise Err(explain(error).encode(errors="backslashreplace").decode()) from None
        finally:
            for stream in (sys.stdout, sys.stderr):
                with contextlib.suppress(Exception):
                    stream.flush()


FAILED_IMPORTS: dict[str, str] = {}
try:
    importlib.import_module("plugin")
    tools = [TOOLS[name].describe() for name in sorted(TOOLS)]
except BaseException as error:
    (HERE / "error.txt").write_text(explain(error), "utf-8", "backslashreplace")
    raise
DESCRIPTION = json.dumps(json.loads((HERE / "package.json").read_bytes()) | {"tools": tools})
(HERE / "description.json").write_text(DESCRIPTION)
logging.basicConfig(level=logging.INFO, format="%(levelname)s: %(message)s")
FAILED_IMPORTS = preload()
forget_files()
