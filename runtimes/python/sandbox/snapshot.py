"""Prepares the default build, at install, for the snapshot that every call starts from."""

import codecs
import os
import sys

from sandbox import library, packed

# Where the installer's run has the standard library and this program, and leaves the snapshot.
BUILD_STANDARD = "/python"
APP = "/build"
FILE = "/out/memory"
STANDARD = f"{packed.ROOT}/lib/python3.14"

LEFT_OUT = """
    config-3.14-wasm32-wasi curses ensurepip idlelib site-packages tkinter turtle.py turtledemo venv
""".split()
"""The parts of the library that cannot work here."""

SYMPY = """
    sympy sympy.assumptions.satask sympy.assumptions.wrapper sympy.combinatorics
    sympy.integrals.heurisch sympy.integrals.manualintegrate sympy.integrals.meijerint
    sympy.integrals.risch sympy.physics.units sympy.sets.handlers.functions
    sympy.sets.handlers.intersection sympy.sets.handlers.union sympy.sets.setexpr sympy.tensor.tensor
""".split()
"""sympy, and what its everyday functions import when they are first called."""

_plugs: list[object] = []


def begin() -> None:
    """Moves the library into memory, and forgets the modules that came from the build's files."""
    os.environ.clear()
    _pack()
    packed.install()
    library.install([STANDARD], ".py")

    codecs.unregister(sys.modules["encodings"].search_function)
    built = {
        name
        for name, module in sys.modules.items()
        if module.__spec__ and str(module.__spec__.origin).startswith(f"{BUILD_STANDARD}/")
    }
    for name in [name for name in sys.modules if name.partition(".")[0] in built]:
        del sys.modules[name]
    __import__("encodings.utf_8")


def _pack() -> None:
    for folder, folders, names in os.walk(BUILD_STANDARD):
        skipped = ["__pycache__", *(LEFT_OUT if folder == BUILD_STANDARD else [])]
        folders[:] = [name for name in folders if name not in skipped]
        for name in names:
            if name not in skipped:
                with open(f"{folder}/{name}", "rb") as file:
                    packed.add(f"{STANDARD}{file.name.removeprefix(BUILD_STANDARD)}", file.read())


def finish() -> None:
    """Imports all that is to be preloaded, and sets it aside."""
    for name in library.PRELOADED:
        __import__(name)
    if os.path.isdir(f"{library.PACKAGES}/sympy"):
        _preload_sympy()
    library.set_aside()
    library.restore("encodings.utf_8")


def _preload_sympy() -> None:
    """Imports sympy, which takes over a second."""
    from contextlib import suppress

    sys.path.append(library.PACKAGES)
    for name in SYMPY:
        # Another version has other parts, or fails again when it is tried out.
        with suppress(Exception):
            __import__(name)
    library.on_restore["sympy.core.random"] = lambda module: module.seed()


def plug_holes() -> None:
    """Fills the gaps in the heap, since a call pays to copy each page of the snapshot that it writes."""
    top = max(id(bytes(4 << 20)), *map(id, sys.modules.values()))
    large = (1 << shift for shift in range(16, 8, -1))
    for size in (*large, *range(256, 0, -8), 0):
        while id(plug := bytes(size + 1) if size else object()) < top:
            _plugs.append(plug)
