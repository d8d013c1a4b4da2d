"""A folder of packages, and unpacking wheels into it without their native files."""

from __future__ import annotations

import csv
import glob
import re
import zipfile
from importlib.metadata import Distribution
from pathlib import Path, PurePosixPath
from typing import TypedDict

from pip._vendor.packaging.utils import canonicalize_name

from wanted import Refusal

STUB_PLATFORM = "stub"
MAX_UNPACKED = 512 << 20
SCRIPT = "#!/usr/bin/env python3\nimport sys\nimport {module}\n\nsys.exit({module}.{function}())\n"


class Unpacked(TypedDict):
    """A package that has been added, and has yet to be tried."""

    name: str
    modules: list[str]
    """Its public modules, at the top."""
    native: list[str]
    """The extension modules that were left out."""


def installed(folder: Path) -> dict[str, Distribution]:
    """The packages in a folder, by name."""
    every = [Distribution.at(path.parent) for path in folder.glob("*.dist-info/METADATA")]
    found = {canonicalize_name(one.metadata["Name"]): one for one in every}
    return dict(sorted(found.items()))


def write_stub(folder: Path, name: str, version: str, needs: list[str], extras: list[str]) -> None:
    """Writes an empty wheel, which stands for a package that is already there."""
    stem = f"{name.replace('-', '_')}-{version}"
    lines = ["Metadata-Version: 2.1", f"Name: {name}", f"Version: {version}"]
    lines += [f"Requires-Dist: {needed}" for needed in needs]
    lines += [f"Provides-Extra: {extra}" for extra in extras]
    with zipfile.ZipFile(folder / f"{stem}-py3-none-{STUB_PLATFORM}.whl", "w") as wheel:
        wheel.writestr(f"{stem}.dist-info/METADATA", "\n".join(lines) + "\n")
        wheel.writestr(f"{stem}.dist-info/WHEEL", "Wheel-Version: 1.0\n")


def remove(package: Distribution) -> None:
    """Deletes a package's files and their bytecode."""
    for file in package.files or []:
        path = Path(str(package.locate_file(file)))
        for old in [path, *path.parent.glob(f"__pycache__/{glob.escape(path.stem)}.*.pyc")]:
            old.unlink(missing_ok=True)


def unpack(file: Path, folder: Path) -> Unpacked:
    """Unpacks all of a wheel that is not native."""
    name = canonicalize_name(file.name.partition("-")[0])
    is_pure = file.name.endswith("-any.whl")
    kept = []
    native = []
    with zipfile.ZipFile(file) as wheel:
        entries = [entry for entry in wheel.infolist() if not entry.is_dir()]
        if sum(entry.file_size for entry in entries) > MAX_UNPACKED:
            raise Refusal(f"{name} is larger than the limit of 512 MiB", "leave it out")
        for entry in entries:
            path = PurePosixPath(re.sub(r"^[^/]+\.data/(pure|plat)lib/", "", entry.filename))
            if path.is_absolute() or ".." in path.parts:
                raise Refusal(f"{file.name} has a file outside itself: {path}", "leave it out")
            data = wheel.read(entry)
            if not is_pure and (data.startswith(b"\x7fELF") or path.suffix == ".so"):
                native.append(path)
            elif not path.parts[0].endswith(".data") and "__pycache__" not in path.parts:
                (folder / path).parent.mkdir(parents=True, exist_ok=True)
                (folder / path).write_bytes(data)
                kept.append(path)
    extensions = [path for path in native if re.search(r"\.(cpython-.*|abi3)\.so$", path.name)]
    if native and not extensions:
        message = f"{name} is a native program or library, which cannot run in the sandbox"
        raise Refusal(message, f"leave it out; to skip it in a file, add --without {name}")
    # A wheel's own list could name any path, and `remove` trusts this one.
    for record in folder.glob("*.dist-info"):
        if PurePosixPath(record.name, "METADATA") in kept:
            with open(record / "RECORD", "w", encoding="utf-8", newline="") as rows:
                listed = sorted({*kept, PurePosixPath(record.name, "RECORD")})
                csv.writer(rows).writerows([path, "", ""] for path in listed)
    dropped = [str(path).partition(".")[0].replace("/", ".") for path in extensions]
    return {"name": name, "modules": _top_modules(kept, dropped), "native": dropped}


def _top_modules(files: list[PurePosixPath], dropped: list[str]) -> list[str]:
    sources = {
        str(path.with_suffix("")).replace("/", ".") for path in files if path.suffix == ".py"
    }
    packages = {name.removesuffix(".__init__") for name in sources if name.endswith(".__init__")}
    alone = {name for name in (*sources, *dropped) if "." not in name and "__mypyc" not in name}
    tops = {name for name in packages if name.rpartition(".")[0] not in packages} | alone
    is_public = re.compile(r"(?!(setup|tests?|docs?|examples?)\b)[A-Za-z][\w.]*$").match
    shallowest = min((name.count(".") for name in tops), default=0)
    return sorted(name for name in tops if is_public(name) and name.count(".") == shallowest)


def prune(folder: Path, version: str) -> None:
    """Deletes empty folders, and the bytecode of other versions of Python."""
    tag = f".cpython-{version.replace('.', '')}.pyc"
    for path in sorted(folder.rglob("*"), reverse=True):
        if path.is_dir() and not any(path.iterdir()):
            path.rmdir()
        elif path.parent.name == "__pycache__" and not path.name.endswith(tag):
            path.unlink()


def finish(folder: Path, scripts: Path) -> None:
    """Lists the .pth files, and writes the packages' scripts."""
    (folder / ".paths").unlink(missing_ok=True)
    if names := sorted(path.name for path in folder.glob("*.pth")):
        (folder / ".paths").write_text("\n".join(names), encoding="utf-8")
    for package in installed(folder).values():
        for entry in package.entry_points:
            is_new = re.fullmatch(r"\w[\w.+-]*", entry.name) and not (scripts / entry.name).exists()
            if entry.group == "console_scripts" and is_new:
                code = SCRIPT.format(module=entry.module, function=entry.attr)
                (scripts / entry.name).write_text(code, encoding="utf-8")
