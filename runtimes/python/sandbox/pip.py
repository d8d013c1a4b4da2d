"""`pip`, which can say what is installed, and how the user can add the rest."""

import importlib.metadata
import re
import shlex
import sys

from sandbox import project, system, unsupported

SCIENTIFIC = {"pillow", "scikit-learn", *unsupported.SCIENTIFIC_MODULES}
WITH_VALUE = ("-c", "--constraint", "-i", "--index-url", "--extra-index-url", "-f", "--find-links")


def main(args: list[str]) -> int:
    """Runs a command of pip's. Returns its status."""
    words = [word for word in args if word not in ("-q", "--quiet")]
    installed = sorted((one.name, one.version) for one in importlib.metadata.distributions())
    match words:
        case ["list" | "freeze" as command, *_]:
            for name, version in installed:
                print(name, version, sep="==" if command == "freeze" else " ")
        case ["show", *names] if names:
            for name in filter(_version, names):
                print(f"Name: {name}\nVersion: {_version(name)}")
            if lacking := [name for name in names if not _version(name)]:
                return _fail(f"not installed: {', '.join(lacking)}")
        case ["install", *wanted] if wanted:
            return _install(wanted)
        case ["--version" | "-V"]:
            print(f"pip (fumehood's stand-in) (python {sys.version.split()[0]})")
        case _:
            return _fail("in this sandbox it has only `list`, `freeze`, `show` and `install`")
    return 0


def _fail(message: str) -> int:
    print(f"pip: {message}", file=sys.stderr)
    return 1


def _version(name: str) -> str | None:
    try:
        return importlib.metadata.version(name)
    except ValueError, importlib.metadata.PackageNotFoundError:
        return None


def _requirements(words: list[str]) -> list[str]:
    """What the arguments of `pip install` ask for."""
    found = []
    for before, word in zip(["", *words], words, strict=False):
        if before in ("-r", "--requirement"):
            with open(word, encoding="utf-8-sig") as file:
                lines = [line.partition("#")[0].strip(" \t\r\n\\") for line in file]
            for line in filter(None, lines):
                found += _requirements(line.split() if line.startswith("-") else [line])
        elif extras := re.fullmatch(r"\./?(?:\[(.*)\])?", word):
            found += project.table().get("dependencies", [])
            for extra in (extras[1] or "").split(","):
                found += project.table().get("optional-dependencies", {}).get(extra.strip(), [])
            print("The project is already importable, as after `pip install -e .`")
        elif not word.startswith("-") and before not in WITH_VALUE:
            found.append(word)
    return found


def _install(words: list[str]) -> int:
    try:
        requirements = _requirements(words)
    except OSError as error:
        return _fail(f"cannot read {error.filename}: {error.strerror}")
    lacking = []
    for requirement in requirements:
        name = re.split(r"[^\w.-]", requirement)[0]
        version = _version(name)
        pinned = re.search(r"==\s*([\w.]+)\s*$", requirement)
        if version and (not pinned or pinned[1] == version):
            print(f"Installed: {name} {version} (asked for {requirement})")
        elif ";" in requirement:
            print(f"Not installed, and wanted only on some systems: {requirement}")
        elif name not in ("pip", "setuptools", "wheel"):
            lacking.append((project.normal(name), requirement))
    if not lacking:
        return 0
    needs_science = not system.IS_SCIENTIFIC and any(name in SCIENTIFIC for name, _ in lacking)
    options = ["--scientific"] if needs_science else []
    for name, requirement in lacking:
        options += [] if needs_science and name in SCIENTIFIC else ["--with", requirement]
    return _fail(
        "nothing can be installed from inside the sandbox. The user can add what is missing with "
        f"`fumehood install python {shlex.join(options)}`"
    )
