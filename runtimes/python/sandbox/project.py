"""The project around the working folder, which counts as installed, as after `pip install -e .`.

Nothing can be installed from inside the sandbox, and a project's tests expect to import it, to ask
for its version and to run its scripts.
"""

import configparser
import functools
import importlib.metadata
import os
import re
import sys
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

MARKERS = ("pyproject.toml", "setup.py", "setup.cfg")
VARIABLE = "FUMEHOOD_PYTHON_PROJECT"
"""Tells a child process of the project, since it may work in another folder."""

root: str | None = None


def find() -> list[str]:
    """Finds the project. Returns the entries of `sys.path` that hold its modules."""
    global root
    root = os.environ.pop(VARIABLE, None) or _around(os.getcwd())
    if root is None:
        return []
    sys.meta_path.append(_Finder)
    source = f"{root}/src"
    is_apart = os.path.isdir(source) and not os.path.exists(f"{source}/__init__.py")
    return [source, root] if is_apart else [root]


def _around(folder: str) -> str | None:
    """The nearest folder that has a project, in the same mount."""
    stat = sys.modules["posix"].stat
    device = stat(folder).st_dev
    while folder != "/" and stat(folder).st_dev == device:
        if any(os.access(f"{folder}/{name}", os.F_OK) for name in MARKERS):
            return folder
        folder = os.path.dirname(folder)
    return None


def variables() -> dict[str, str]:
    """What to add to a child process's variables."""
    return {} if root is None else {VARIABLE: root}


def _read(name: str) -> str:
    try:
        return Path(f"{root}/{name}").read_text(encoding="utf-8-sig")
    except OSError, ValueError:
        return ""


@functools.cache
def table() -> dict[str, Any]:
    """The `[project]` table of its pyproject.toml, or as much of one as its setup.cfg gives."""
    setup = configparser.ConfigParser(interpolation=None)
    try:
        setup.read_string(_read("setup.cfg"))
        project: dict[str, Any] = tomllib.loads(_read("pyproject.toml")).get("project", {})
    except configparser.Error, tomllib.TOMLDecodeError:
        return {}
    scripts = setup.get("options.entry_points", "console_scripts", fallback="")
    older = {
        "name": setup.get("metadata", "name", fallback=""),
        "scripts": dict(re.findall(r"(\S+)\s*=\s*(\S+)", scripts)),
    }
    return older | project


def script(name: str) -> str | None:
    """The code that runs one of its scripts, if it has that one."""
    target = table().get("scripts", {}).get(name) if root else None
    if target is None:
        return None
    module, _, function = target.partition("[")[0].replace(" ", "").partition(":")
    return f"import sys, {module}; sys.argv[0] = {name!r}; sys.exit({module}.{function}())"


def normal(name: str) -> str:
    """A distribution's name, as it is compared."""
    return re.sub(r"[-_.]+", "-", name).lower()


class _Distribution(importlib.metadata.Distribution):
    """The project, as `importlib.metadata` shows it."""

    def read_text(self, filename: str) -> str | None:
        if filename != "METADATA":
            return None
        # Only building the project would tell a dynamic version, unless a source archive has it.
        if "version" not in table() and (built := _read("PKG-INFO")):
            return built
        lines = [f"Name: {table()['name']}", f"Version: {table().get('version', '0+unknown')}"]
        lines += [f"Requires-Dist: {needed}" for needed in table().get("dependencies", ())]
        return "\n".join(["Metadata-Version: 2.1", *lines, ""])

    def locate_file(self, path: Any) -> Path:
        return Path(f"{root}", path)


class _Finder:
    """Finds the project's metadata, for code that asks for it by name."""

    @staticmethod
    def find_spec(*_: object) -> None:
        return None

    @staticmethod
    def find_distributions(context: Any) -> Iterator[_Distribution]:
        if context.name and normal(context.name) == normal(table().get("name", "")):
            yield _Distribution()
