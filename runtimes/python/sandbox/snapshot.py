"""Prepares the interpreter, at install, for the snapshot that every call starts from."""

import _imp
import codecs
import gc
import os
import sys
from types import FunctionType, SimpleNamespace

from sandbox import adapt, files, frames, library

# Where componentize-py's build has the standard library, this program and the added packages.
BUILD_STANDARD, APP, BUILD_PACKAGES = "/python", "/0", "/1"

LEFT_OUT = {
    BUILD_STANDARD: "config-3.14-wasm32-wasi curses ensurepip idlelib site-packages tkinter "
    "turtle.py turtledemo venv",
    BUILD_PACKAGES: "bin",
}
"""What cannot work here, at the top of each folder."""

PRELOADED = """
    argparse array ast asyncio base64 bisect calendar cmath codeop collections configparser
    contextlib copy csv dataclasses datetime decimal difflib doctest enum fnmatch fractions
    functools glob graphlib gzip hashlib heapq hmac html.parser importlib.metadata
    importlib.resources inspect
    ipaddress itertools json locale logging math numbers operator pathlib pickle pkgutil platform
    pprint queue random re runpy secrets shlex shutil sqlite3 statistics string struct subprocess
    sysconfig tarfile tempfile textwrap threading timeit tokenize tomllib traceback typing
    unicodedata unittest unittest.mock urllib.parse uuid warnings weakref xml.etree.ElementTree
    zipfile _pylong _strptime _suggestions encodings.ascii encodings.cp437 encodings.latin_1
    encodings.unicode_escape encodings.utf_16 encodings.utf_8_sig
""".split()
"""The modules that are worth their size in the snapshot. Any other is compiled when imported."""

PRELOADED_WITH = {
    "sympy": """
        sympy.assumptions.satask sympy.assumptions.wrapper sympy.combinatorics
        sympy.integrals.heurisch sympy.integrals.manualintegrate sympy.integrals.meijerint
        sympy.integrals.risch sympy.physics.units sympy.sets.handlers.functions
        sympy.sets.handlers.intersection sympy.sets.handlers.union sympy.sets.setexpr
        sympy.tensor.tensor
    """.split()
}
"""What a package's everyday functions import when they are first called."""

COMPONENT_IMPORTS = ("random", "weakref")
"""What componentize-py imports after this program, to hold on to."""


def begin() -> None:
    """Moves the library into memory, and forgets the modules that came from the build's files."""
    os.environ.clear()
    _pack(BUILD_STANDARD, library.STANDARD)
    _pack(BUILD_PACKAGES, library.PACKAGES)
    files.install()
    library.install()
    adapt.built_in_modules()

    codecs.unregister(sys.modules["encodings"].search_function)
    built = {
        name
        for name, module in sys.modules.items()
        if module.__spec__ and str(module.__spec__.origin).startswith(f"{BUILD_STANDARD}/")
    }
    for name in [name for name in sys.modules if name.partition(".")[0] in built]:
        del sys.modules[name]
    __import__("encodings.utf_8")


def _pack(source: str, target: str) -> None:
    for folder, folders, names in os.walk(source):
        # direct_url.json names the host's folder that a package came from.
        skipped = ["__pycache__", "direct_url.json"]
        skipped += LEFT_OUT[source].split() if folder == source else []
        folders[:] = [name for name in folders if name not in skipped]
        for name in names:
            if name not in skipped:
                with open(f"{folder}/{name}", "rb") as file:
                    files.add(f"{target}{folder.removeprefix(source)}/{name}", file.read())


def finish() -> None:
    """Imports all that is to be preloaded, and leaves no trace of the build."""
    for name in PRELOADED:
        __import__(name)
    with open(f"{APP}/warnings.txt", "w", encoding="utf-8") as warnings:
        warnings.writelines(f"{warning}\n" for warning in _preload_packages())

    library.set_aside()
    library.restore("encodings.utf_8")
    sys.modules.update({name: library.waiting[name] for name in COMPONENT_IMPORTS})
    for name in [name for name in sys.modules if name.partition(".")[0] == "sandbox"]:
        del sys.modules[name]
    gc.collect()
    for function in gc.get_objects():
        if type(function) is FunctionType and function.__code__.co_filename.startswith(f"{APP}/"):
            vars(_imp)["_fix_co_filename"](function.__code__, frames.FILENAME)
    # A collection in a call then reads and writes only that call's own objects.
    gc.freeze()


def _preload_packages() -> list[str]:
    """Imports each added package. Returns what to tell the user of those that fail."""
    from pkgutil import iter_modules

    warnings = []
    for _, name, _ in iter_modules([library.PACKAGES]):
        if name.startswith("_") or name in ("setup", "test", "tests"):
            continue
        if name == "sympy":
            # It takes nothing from ctypes but the size of a C long.
            vars(sys)["modules"]["ctypes"] = SimpleNamespace(c_long=None, sizeof=lambda _: 4)
        try:
            __import__(name)
        except (Exception, SystemExit) as error:
            warnings.append(f"`import {name}` fails: {type(error).__name__}: {error}")
            continue
        finally:
            sys.modules.pop("ctypes", None)
        for part in PRELOADED_WITH.get(name, ()):
            try:
                __import__(part)
            except ImportError:
                pass  # Another version of the package has other parts.
    return warnings


def resume() -> None:
    """Hides from the code the modules that were left in sight for componentize-py."""
    for name in (*COMPONENT_IMPORTS, "app"):
        sys.modules.pop(name, None)
