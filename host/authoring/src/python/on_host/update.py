"""Changes a folder of packages as a job says. It runs on the host, beside pip, and runs no package.

python update.py JOB.json REPORT.json
"""

from __future__ import annotations

import hashlib
import json
import sys
import tempfile
import zipfile
from email import message_from_bytes
from importlib.metadata import Distribution
from pathlib import Path
from typing import Any

# The isolated interpreter leaves out the script's own folder.
sys.path.insert(0, str(Path(__file__).parent))

from pip._vendor.packaging.requirements import Requirement
from pip._vendor.packaging.utils import canonicalize_name

import resolver
import wheels
from wanted import Refusal, Requests


def update(job: dict[str, Any], work: Path) -> dict[str, Any]:
    folder = Path(job["folder"])
    built_in = {str(canonicalize_name(name)): version for name, version in job["built_in"].items()}
    resolver.imitate(job["version"], list(built_in))
    requests = Requests()
    for text in job["with"]:
        requests.add(text)
    for path in job["requirements"]:
        requests.add_file(Path(path))
    without = {canonicalize_name(name) for name in job["without"]}
    skipped = without & {canonicalize_name(one.name) for one in requests.requirements}
    requests.requirements = [
        one for one in requests.requirements if canonicalize_name(one.name) not in skipped
    ]
    for requirement in requests.requirements:
        name = canonicalize_name(requirement.name)
        if name in resolver.SCIENTIFIC and name not in built_in:
            raise resolver.scientific(name)

    _remove(folder, sorted(without - (skipped - wheels.installed(folder).keys())), list(built_in))
    added = []
    if requests.requirements:
        for file in _download(job["version"], requests, folder, built_in, work):
            name = canonicalize_name(file.name.partition("-")[0])
            if old := wheels.installed(folder).get(name):
                wheels.remove(old)
            added.append(wheels.unpack(file, folder))
    wheels.prune(folder, job["version"])
    if job["scripts"]:
        wheels.finish(folder, Path(job["scripts"]))
    installed = wheels.installed(folder)
    for package in added:
        if users := _users(package["name"], installed):
            package["name"] += f" (needed by {', '.join(users)})"
    return {"added": added, "warnings": requests.warnings}


def _users(name: str, installed: dict[str, Distribution]) -> list[str]:
    """The packages that need one, with no extra."""
    return [
        user
        for user, package in installed.items()
        for needed in map(Requirement, package.requires or [])
        if canonicalize_name(needed.name) == name
        if needed.marker is None or needed.marker.evaluate({"extra": ""})
    ]


def _remove(folder: Path, names: list[str], built_in: list[str]) -> None:
    """Removes some packages, and those that the build now has itself."""
    installed = wheels.installed(folder)
    for name in names:
        if name not in installed:
            hint = f"the added packages are: {', '.join(installed) or 'none'}"
            raise Refusal(f"{name} is not among the added packages", hint)
        for user in _users(name, installed):
            if user not in names:
                raise Refusal(f"{user} needs {name}", f"remove it too, with --without {user}")
    for name in installed.keys() & {*names, *built_in}:
        wheels.remove(installed[name])


def _download(
    version: str, requests: Requests, folder: Path, built_in: dict[str, str], work: Path
) -> list[Path]:
    """The wheels to unpack. What is already there keeps its version, unless that cannot be."""
    stubs = work / "stubs"
    stubs.mkdir()
    kept = wheels.installed(folder)
    for name, package in kept.items():
        extras = package.metadata.get_all("Provides-Extra") or []
        wheels.write_stub(stubs, name, package.version, package.requires or [], extras)
    for name, built in built_in.items():
        wheels.write_stub(stubs, name, built, [], [])
    asked = {canonicalize_name(one.name) for one in requests.requirements}
    fixed = [*map(str, requests.constraints), *(f"{name}=={one}" for name, one in built_in.items())]
    preferred = [f"{name}=={one.version}" for name, one in kept.items() if name not in asked]
    arguments = [*requests.options, f"--find-links={stubs}", f"--constraint={work / 'pins.txt'}"]
    arguments += [*map(str, requests.requirements), *sorted(kept.keys() - asked)]

    said = None
    for pins in [fixed + preferred, fixed] if preferred else [fixed]:
        (work / "pins.txt").write_text("\n".join(pins), encoding="utf-8")
        said = resolver.download(version, arguments, work / "wheels")
        if said is None or "ResolutionImpossible" not in said:
            break
    if said is not None:
        raise resolver.explain(said)

    files = sorted((work / "wheels").glob("*.whl"))
    limits = [*requests.requirements, *requests.constraints]
    limits += [Requirement(line) for file in files for line in _requires(file)]
    new = [file for file in files if not file.name.endswith(f"-{wheels.STUB_PLATFORM}.whl")]
    for file in new:
        name = canonicalize_name(file.name.split("-")[0])
        resolver.check_is_current(name, file.name.split("-")[1], limits)
        _check_hash(file, requests.hashes.get(name))
    return new


def _requires(file: Path) -> list[str]:
    with zipfile.ZipFile(file) as wheel:
        names = [name for name in wheel.namelist() if name.endswith(".dist-info/METADATA")]
        return message_from_bytes(wheel.read(min(names, key=len))).get_all("Requires-Dist") or []


def _check_hash(file: Path, allowed: list[str] | None) -> None:
    data = file.read_bytes()
    found = {
        f"{kind}:{hashlib.new(kind, data).hexdigest()}" for kind in ("sha256", "sha384", "sha512")
    }
    if allowed and found.isdisjoint(allowed):
        message = f"{file.name} has none of the hashes that the requirements give"
        raise Refusal(
            message, "list the hashes of all of that version's wheels, as pip-compile does"
        )


def main() -> None:
    job = json.loads(Path(sys.argv[1]).read_bytes())
    try:
        with tempfile.TemporaryDirectory() as work:
            report = update(job, Path(work))
    except Refusal as refusal:
        report = {"refusal": {"message": refusal.message, "hint": refusal.hint}}
    Path(sys.argv[2]).write_text(json.dumps(report), encoding="utf-8")


main()
