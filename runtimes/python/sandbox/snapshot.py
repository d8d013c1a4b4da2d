"""Prepares the default build, at install, for the snapshot that every call starts from."""

import codecs
import os
import sys

from sandbox import library, packed

# Where componentize-py's build has the standard library and this program.
BUILD_STANDARD = "/python"
APP = "/0"
STANDARD = f"{packed.ROOT}/lib/python3.14"

LEFT_OUT = """
    config-3.14-wasm32-wasi curses ensurepip idlelib site-packages tkinter turtle.py turtledemo venv
""".split()
"""The parts of the library that cannot work here."""

COMPONENT_IMPORTS = ("random", "weakref")
"""What componentize-py imports after this program, to hold on to."""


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
    library.set_aside()
    library.restore("encodings.utf_8")
    sys.modules.update({name: library.waiting[name] for name in COMPONENT_IMPORTS})


def resume() -> None:
    """Hides from the code the modules that were left in sight for componentize-py."""
    for name in (*COMPONENT_IMPORTS, "app"):
        sys.modules.pop(name, None)
