"""Prepares the default build, at install, for the snapshot that every call starts from."""

import codecs
import os
import posix
import sys

from sandbox import library, packed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# Where componentize-py's build has the standard library, this program and any packages.
BUILD_STANDARD = "/python"
APP = "/0"
BUILD_PACKAGES = "/1"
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

COMPONENT_IMPORTS = ("random", "weakref")
"""What componentize-py imports after this program, to hold on to."""

_plugs: list[object] = []


def begin() -> None:
    """Moves the library into memory, and forgets the modules that came from the build's files."""
    os.environ.clear()
    sys.path[:] = [entry for entry in sys.path if entry != BUILD_PACKAGES]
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
    if os.path.isdir(f"{BUILD_PACKAGES}/sympy"):
        _preload_sympy()
    library.set_aside()
    library.restore("encodings.utf_8")
    sys.modules.update({name: library.waiting[name] for name in COMPONENT_IMPORTS})


def _preload_sympy() -> None:
    """Imports sympy, which takes over a second, as if from where its files will be."""

    from contextlib import suppress

    def moved(real: Any) -> Any:
        return lambda path, *args: real(path.replace(library.PACKAGES, BUILD_PACKAGES, 1), *args)

    importer_io: Any = sys.modules["_io"]
    real_stat = posix.stat
    real_open = importer_io.open
    vars(posix)["stat"] = moved(real_stat)
    importer_io.open = moved(real_open)
    sys.path.append(library.PACKAGES)
    for name in SYMPY:
        # Another version has other parts, or fails again when it is tried out.
        with suppress(Exception):
            __import__(name)
    vars(posix)["stat"] = real_stat
    importer_io.open = real_open
    library.on_restore["sympy.core.random"] = lambda module: module.seed()


def plug_holes() -> None:
    """Fills the gaps in the heap, since a call pays to copy each page of the snapshot that it writes."""
    top = max(id(bytes(4 << 20)), *map(id, sys.modules.values()))
    large = (1 << shift for shift in range(16, 8, -1))
    for size in (*large, *range(256, 0, -8), 0):
        while id(plug := bytes(size + 1) if size else object()) < top:
            _plugs.append(plug)


def resume() -> None:
    """Hides from the code the modules that were left in sight for componentize-py."""
    for name in (*COMPONENT_IMPORTS, "app"):
        sys.modules.pop(name, None)
