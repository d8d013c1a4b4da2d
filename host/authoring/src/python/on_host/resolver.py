"""Has pip choose and download wheels for the guest's interpreter, and explains what it cannot have."""

from __future__ import annotations

import contextlib
import importlib
import io
import re
from pathlib import Path
from typing import Any, NoReturn

from pip._vendor.packaging import markers
from pip._vendor.packaging.requirements import Requirement
from pip._vendor.packaging.specifiers import SpecifierSet
from pip._vendor.packaging.tags import Tag, compatible_tags
from pip._vendor.packaging.utils import canonicalize_name
from pip._vendor.packaging.version import Version

from wanted import WHEEL_HINT, Refusal
from wheels import STUB_PLATFORM

SCIENTIFIC = [
    "lxml",
    "matplotlib",
    "numpy",
    "pandas",
    "pillow",
    "scikit-learn",
    "scipy",
    "seaborn",
    "statsmodels",
]
PLATFORMS = [
    *(f"manylinux_2_{minor}_x86_64" for minor in range(39, 4, -1)),
    *(f"manylinux{year}_x86_64" for year in (2014, 2010, 1)),
    "linux_x86_64",
]
"""The same on every machine, so that all get the same files. Nothing native is kept of them."""

_published: dict[str, dict[Version, set[str]]] = {}
"""For each package that pip looked up, the files of each version that suits this Python."""
_stops: list[Refusal] = []
"""Why pip was stopped. It catches every exception."""


def imitate(version: str, built_in: list[str]) -> None:
    """Has pip see the guest's interpreter, take any CPython's wheels, and never build anything."""
    full = f"{version}.0"
    guest = {
        **markers.default_environment(),
        "implementation_name": "cpython",
        "implementation_version": full,
        "os_name": "posix",
        "platform_machine": "wasm32",
        "platform_python_implementation": "CPython",
        "platform_system": "wasi",
        "python_full_version": full,
        "python_version": version,
        "sys_platform": "wasi",
    }
    vars(markers)["default_environment"] = guest.copy

    newest = int(version.partition(".")[2])
    tags = [
        Tag("py3", "none", STUB_PLATFORM),
        *compatible_tags((3, newest), f"cp3{newest}", ["any"]),
    ]
    for minor in range(newest, 5, -1):
        for abi in (f"cp3{minor}", f"cp3{minor}m", "abi3"):
            tags += [Tag(f"cp3{minor}", abi, platform) for platform in PLATFORMS]
    tags += [Tag("py3", "none", platform) for platform in PLATFORMS]
    _part("models.target_python").TargetPython.get_tags = lambda _: tags
    _part("models.target_python").TargetPython.get_sorted_tags = lambda _: tags
    _part("models.target_python").get_supported = lambda **_: tags

    # pip would go through the whole list for each file of each package.
    supported = frozenset(tags)
    _part("models.wheel").Wheel.supported = lambda wheel, _: (
        not supported.isdisjoint(wheel.file_tags)
    )

    evaluator = _part("index.package_finder").LinkEvaluator
    evaluate = evaluator.evaluate_link

    def stop(refusal: Refusal) -> NoReturn:
        _stops.append(refusal)
        raise refusal

    def note(self: Any, link: Any) -> Any:
        name = canonicalize_name(self.project_name)
        if name in SCIENTIFIC and name not in built_in:
            stop(scientific(name))
        _note(name, link, full)
        return evaluate(self, link)

    def build(self: Any, *args: object, **kwargs: object) -> NoReturn:
        stop(Refusal(f"{self.req} is source, and would have to run outside a sandbox", WHEEL_HINT))

    evaluator.evaluate_link = note
    _part("distributions.sdist").SourceDistribution.prepare_distribution_metadata = build


def scientific(name: str) -> Refusal:
    """The refusal of a package that the other build has."""
    return Refusal(
        f"{name} has native code, and cannot be added to this build of Python",
        "it is in the scientific build: `fumehood install python --scientific`",
    )


def _part(name: str) -> Any:
    return importlib.import_module(f"pip._internal.{name}")


def _note(name: str, link: Any, python: str) -> None:
    found = re.fullmatch(r"(.+?)-(\d[^-]*?)(-.*\.whl|\.tar\.gz|\.zip)", link.filename)
    if found is None or canonicalize_name(found[1]) != name or link.is_yanked:
        return
    # Old files have versions and ranges that no longer parse.
    with contextlib.suppress(ValueError):
        if python in SpecifierSet(link.requires_python or ""):
            _published.setdefault(name, {}).setdefault(Version(found[2]), set()).add(link.filename)


def download(version: str, arguments: list[str], into: Path) -> str | None:
    """Runs `pip download`. Returns its errors, if it fails."""
    options = ["--quiet", "--disable-pip-version-check", "--no-input", "--only-binary=:all:"]
    said = io.StringIO()
    with contextlib.redirect_stderr(said), contextlib.redirect_stdout(said):
        status = _part("cli.main").main(
            ["download", *options, f"--python-version={version}", f"--dest={into}", *arguments]
        )
    if _stops:
        raise _stops[0]
    return said.getvalue() if status else None


def explain(said: str) -> Refusal:
    """The true reason for which pip failed."""
    missing = re.search(r"No matching distribution found for (\S+)", said)
    suspects = [Requirement(missing[1].rstrip(";"))] if missing else map(Requirement, _published)
    for suspect in suspects:
        versions = _published.get(canonicalize_name(suspect.name), {})
        files = [file for one in suspect.specifier.filter(versions) for file in versions[one]]
        if files and not any(file.endswith(".whl") for file in files):
            message = f"{suspect} is published only as source, which would run outside a sandbox"
            return Refusal(message, WHEEL_HINT)
        if files and missing:
            message = f"{suspect} has only wheels for other systems or versions of Python"
            return Refusal(message, "ask for another version, or leave it out")
    errors = said[max(said.find("ERROR:"), 0) :].strip()
    # It lists every version that there is.
    errors = re.sub(r"\((from versions: ).{200,}?((, [^,]+){5})\)", r"(\1...\2)", errors)
    hint = "check their names and versions, and that PyPI or PIP_INDEX_URL can be reached"
    return Refusal(f"pip cannot install the packages:\n{errors[-3000:]}", hint)


def check_is_current(name: str, version: str, requirements: list[Requirement]) -> None:
    """Refuses a version that pip fell back to, unless something rules out the newer major ones."""
    own = [one.specifier for one in requirements if canonicalize_name(one.name) == name]
    newer = [
        other
        for other in _published.get(name, {})
        if other.major > Version(version).major and not other.is_prerelease
        if all(other in specifier for specifier in own)
    ]
    if newer:
        newest = max(newer)
        has_wheel = any(file.endswith(".whl") for file in _published[name][newest])
        why = "or something that it needs cannot be had" if has_wheel else "is only source"
        raise Refusal(
            f"pip fell back to {name} {version}, since {name} {newest} {why}",
            f"to see why, ask for '{name}=={newest}'; to take the old one, for '{name}=={version}'",
        )
