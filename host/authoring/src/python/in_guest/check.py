"""Runs in the sandbox: imports the packages that stdin lists, and prints a report as its last line."""

import importlib
import json
import os
import pkgutil
import sys
from typing import Any

MOST_LOST = 0.25
"""The share of a package's parts that may need its native code, if that is to count as optional."""


def failure(module: str) -> BaseException | None:
    try:
        importlib.import_module(module)
    except (Exception, SystemExit) as error:  # noqa: BLE001
        return error
    return None


def is_crippled(module: str, native: list[str]) -> bool:
    """Whether too many parts of a package fail for lack of some extension modules."""
    found = pkgutil.iter_modules(getattr(sys.modules[module], "__path__", []))
    parts = [part.name for part in found if not part.name.startswith(("_", "test"))]
    errors = [failure(f"{module}.{part}") for part in parts]
    names = [name.rpartition(".")[2] for name in native]
    lost = [error for error in errors if error and any(name in str(error) for name in names)]
    return len(lost) > max(1, MOST_LOST * len(parts))


def check(packages: list[dict[str, Any]]) -> dict[str, list[str]]:
    report: dict[str, list[str]] = {"native": [], "warnings": []}
    for package in packages:
        native = package["native"]
        modules = package["modules"]
        errors = {module: error for module in modules if (error := failure(module))}
        if native and not modules:
            errors = {module: error for module in native if (error := failure(module))}
        if native and (errors or any(is_crippled(module, native) for module in modules)):
            report["native"].append(package["name"])
        for module, error in errors.items():
            report["warnings"].append(f"`import {module}` fails: {type(error).__name__}: {error}")
    return report


os.write(1, f"\n{json.dumps(check(json.load(sys.stdin)))}\n".encode())
