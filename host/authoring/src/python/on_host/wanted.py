"""Reads what the user asks for: requirements, files of them, and projects. Nothing is built."""

from __future__ import annotations

import codecs
import re
import shlex
import sys
from pathlib import Path
from typing import Any

from pip._vendor.packaging.requirements import InvalidRequirement, Requirement
from pip._vendor.packaging.utils import canonicalize_name

if sys.version_info >= (3, 11):
    import tomllib
else:
    from pip._vendor import tomli as tomllib

INDEX_OPTIONS = "-i --index-url --extra-index-url -f --find-links --trusted-host --no-index --pre"
IGNORED_OPTIONS = "--no-binary --only-binary --prefer-binary --require-hashes"
WHEEL_HINT = (
    "make a wheel of it with `pip wheel --no-deps`, which runs its code, and name that file"
)


class Refusal(Exception):
    """What is wrong, and what to do about it."""

    def __init__(self, message: str, hint: str) -> None:
        self.message = message
        self.hint = hint


def read_text(path: Path) -> str:
    try:
        data = path.read_bytes()
        is_wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        return data.decode("utf-16" if is_wide else "utf-8-sig")
    except (OSError, UnicodeError) as error:
        why = getattr(error, "strerror", None) or "it is not Unicode text"
        raise Refusal(f"cannot read {path}: {why}", "check the path") from None


class Requests:
    """All that is asked for."""

    def __init__(self) -> None:
        self.requirements: list[Requirement] = []
        self.constraints: list[Requirement] = []
        self.hashes: dict[str, list[str]] = {}
        self.options: list[str] = []
        """Those of pip's that say where to look."""
        self.warnings: list[str] = []
        self._read: set[tuple[Path, str]] = set()

    def add(self, text: str, *, is_constraint: bool = False) -> None:
        """Adds a requirement, or all that a path or `-r PATH` stands for."""
        text = text.strip()
        name, _, extras = text.removesuffix("]").partition("[")
        path = Path(name)
        if listed := re.fullmatch(r"(?:-r|--requirement[ =])\s*(.+)", text):
            self.add_file(Path(listed[1]))
        elif name.endswith(".whl") and " @ " not in text:
            place = name if "://" in name else path.resolve().as_uri()
            self._add_requirement(f"{path.name.partition('-')[0]}[{extras}] @ {place}", False)
        elif name.endswith(".toml") or (re.match(r"\.\.?$|.*/", name) and path.is_dir()):
            self._add_project(path / "pyproject.toml" if path.is_dir() else path, extras)
        elif name.endswith(".txt") or (name.endswith((".in", ".lock")) and path.is_file()):
            self.add_file(path)
        else:
            self._add_requirement(text, is_constraint)

    def _add_requirement(self, text: str, is_constraint: bool) -> None:
        is_source = re.search(r"://|\.(tar\.gz|tgz|zip)$", text) and ".whl" not in text
        if is_source:
            raise Refusal(f"{text} is source, and would have to run outside a sandbox", WHEEL_HINT)
        try:
            requirement = Requirement(text)
        except InvalidRequirement:
            hint = (
                "give a requirement such as 'sympy==1.14.0', a requirements.txt or a pyproject.toml"
            )
            raise Refusal(f"{text!r} is not a package", hint) from None
        if requirement.marker is None or requirement.marker.evaluate({"extra": ""}):
            (self.constraints if is_constraint else self.requirements).append(requirement)

    def _is_new(self, path: Path, part: str) -> bool:
        is_new = (path.resolve(), part) not in self._read
        self._read.add((path.resolve(), part))
        return is_new

    def add_file(self, path: Path, *, is_constraint: bool = False) -> None:
        """Adds the lines of a requirements file."""
        if path.suffix == ".toml":
            return self._add_project(path, "")
        if not self._is_new(path, ""):
            return
        for line in re.sub(r"\\\r?\n", " ", read_text(path)).splitlines():
            if line := re.sub(r"(^|\s)#.*", "", line).strip():
                try:
                    self._add_line(line, path.parent, is_constraint)
                except Refusal as refusal:
                    raise Refusal(f"{path}: {refusal.message}", refusal.hint) from None

    def _add_line(self, line: str, folder: Path, is_constraint: bool) -> None:
        option = re.fullmatch(r"(-\w|--[\w-]+)[ =]*(.*)", line)
        if option is None:
            text, *hashes = re.split(r"\s+--hash[= ]", line)
            known = len(self.requirements)
            self.add(text, is_constraint=is_constraint)
            for requirement in self.requirements[known:] if hashes else []:
                self.hashes[canonicalize_name(requirement.name)] = [one.strip() for one in hashes]
        elif option[1] in ("-r", "--requirement", "-c", "--constraint"):
            self.add_file(folder / option[2], is_constraint=option[1].lstrip("-")[0] == "c")
        elif option[1] in ("-e", "--editable"):
            self.add(option[2])
        elif option[1] in INDEX_OPTIONS.split():
            self.options += shlex.split(line)
        elif option[1] not in IGNORED_OPTIONS.split():
            raise Refusal(f"the option {option[1]} is not supported", "remove it")

    def _add_project(self, path: Path, extras: str) -> None:
        """Adds a project's dependencies. The project itself stays where it is, to be edited."""
        try:
            document = tomllib.loads(read_text(path))
        except tomllib.TOMLDecodeError as error:
            raise Refusal(f"{path}: {error}", "put it right") from None
        project = document.get("project", {})
        groups = {
            **document.get("dependency-groups", {}),
            **project.get("optional-dependencies", {}),
        }
        groups = {canonicalize_name(name): group for name, group in groups.items()}
        groups[""] = _dependencies(path, document)
        wanted = ["", *(canonicalize_name(name.strip()) for name in extras.split(","))]
        own = re.compile(rf"{re.escape(project.get('name', '?'))}\s*\[(.*)\]", re.IGNORECASE)
        for name in wanted:
            if name not in groups:
                hint = f"it has {', '.join(filter(None, groups)) or 'none'}"
                raise Refusal(f"{path} has no extra or dependency group named {name}", hint)
            for entry in groups[name] if self._is_new(path, name) else []:
                if isinstance(entry, dict):
                    wanted.append(canonicalize_name(entry.get("include-group", "")))
                elif itself := own.match(entry):
                    wanted += [canonicalize_name(one.strip()) for one in itself[1].split(",")]
                else:
                    self._add_requirement(entry, False)
        tests = [name for name in groups if name.startswith("test")]
        if tests and not extras:
            self.warnings.append(f"for what its tests need, add --with '{path}[{tests[0]}]'")


def _dependencies(path: Path, document: dict[str, Any]) -> list[str]:
    project = document.get("project")
    if project is not None and "dependencies" not in project.get("dynamic", []):
        return list(project.get("dependencies", []))
    dynamic = document.get("tool", {}).get("setuptools", {}).get("dynamic", {})
    files = dynamic.get("dependencies", {}).get("file")
    if files is None:
        message = f"{path} does not list its dependencies under [project]"
        raise Refusal(message, "name them with --with, or in a requirements file with -r")
    texts = [
        read_text(path.parent / name) for name in ([files] if isinstance(files, str) else files)
    ]
    lines = [line.partition("#")[0].strip() for text in texts for line in text.splitlines()]
    return list(filter(None, lines))
