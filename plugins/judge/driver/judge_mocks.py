"""Carries what the tests mock or seed to the solution, and its logs and warnings back to them.

The solution gets a proxy for each mock, as it does for any other object of the tests'.
"""

import builtins
import os
import sys

import judge_errors
from judge_peer import is_remote

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from judge_guard import Guard

_ABSENT = object()


class Attribute:
    """An attribute of a module or a class that the tests may replace."""

    def __init__(self, owner: object, name: str, original: object) -> None:
        self.owner = owner
        self.name = name
        self.original = original
        self.sent = _ABSENT
        """The replacement that the solution has."""

    def replacement(self) -> object:
        value = vars(self.owner).get(self.name, _ABSENT)
        return _ABSENT if value is self.original else value


class Mocks:
    """The tests' end."""

    def __init__(self, guard: Guard, tests: str) -> None:
        self._guard = guard
        self._attributes: dict[tuple[int, str], Attribute] = {}
        self._variables = dict(os.environ)
        for owner, name in (sys, "stdin"), (sys, "stderr"), (sys, "argv"), (builtins, "input"):
            self._watch(owner, name, getattr(owner, name))
        for line in tests.splitlines():
            module, _, name = line.partition("=")[0].strip().partition(".")
            is_imported = name.isidentifier() and f"import {module}" in tests
            if is_imported and module in sys.stdlib_module_names:
                self._watch(__import__(module), name, getattr(__import__(module), name, _ABSENT))
        if "patch" in tests:
            self._follow_patch()
        if "monkeypatch." in tests.lower():
            self._follow_monkeypatch()
        # Each is in a lambda, since a module's function would cross as the solution's own copy.
        if "Logs(" in tests or "caplog" in tests:
            guard.tell("mocks", "logs", lambda *record: _log(*record))
        if "warn" in tests.lower():
            guard.tell("mocks", "warnings", lambda warning: _warn(warning))

    def _watch(self, owner: Any, name: str, original: object) -> None:
        if is_remote(owner) or (owner is sys and name == "stdout"):
            return  # A proxy passes on what is set, and what is printed comes back by itself.
        if isinstance(owner, type):
            is_in_both = judge_errors.imported(*judge_errors.name_of(owner)) is owner
            is_in_both = is_in_both and owner.__module__ != "test_solution"
        else:
            is_in_both = type(owner) is type(sys) and owner is not sys.modules["__main__"]
        if is_in_both:
            self._attributes.setdefault((id(owner), name), Attribute(owner, name, original))

    def _follow_patch(self) -> None:
        from unittest import mock

        patcher: Any = vars(mock)["_patch"]
        enter = patcher.__enter__

        def following(patch: Any) -> object:
            entered = enter(patch)
            self._watch(patch.target, patch.attribute, patch.temp_original)
            return entered

        patcher.__enter__ = following

    def _follow_monkeypatch(self) -> None:
        patcher: Any = __import__("pytest").MonkeyPatch
        set_attribute = patcher.setattr

        def following(patch: Any, *args: object, **kwargs: object) -> None:
            set_attribute(patch, *args, **kwargs)
            self._watch(*patch._setattr[-1])

        patcher.setattr = following

    def send_changes(self) -> None:
        solution = sys.modules.get("solution")
        for name in getattr(solution, "__dict__", ()):
            if not name.startswith("__"):
                self._watch(solution, name, _ABSENT)
        for attribute in list(self._attributes.values()):
            value = attribute.replacement()
            if value is not attribute.sent:
                attribute.sent = value
                values = [] if value is _ABSENT else [value]
                self._guard.tell("mocks", "replace", attribute.owner, attribute.name, *values)
        # This one names the test and its parameters, which may hold the expected value.
        variables = {name: one for name, one in os.environ.items() if name != "PYTEST_CURRENT_TEST"}
        if variables != self._variables:
            self._variables = variables
            self._guard.tell("mocks", "variables", variables)


def share_seeds(guard: Guard, tests: str) -> None:
    """Makes a seed that the tests set reach the solution, as it would in one interpreter."""
    _share_seed(guard, "random")
    if "np.random.seed(" in tests or "numpy.random" in tests:
        _share_seed(guard, "numpy.random")


def _share_seed(guard: Guard, name: str) -> None:
    __import__(name)
    members = vars(sys.modules[name])
    real = members["seed"]

    def seed(*args: Any, **kwargs: Any) -> None:
        real(*args, **kwargs)
        given = next(iter((*args, *kwargs.values())), None)
        if type(given) in (int, float, str, bytes):
            guard.seeds.append((name, given))

    members["seed"] = seed


def _log(name: str, level: int, message: str) -> None:
    __import__("logging").getLogger(name).log(level, message)


def _warn(warning: Warning) -> None:
    __import__("warnings").warn(warning)


# The solution's end.

_originals: dict[tuple[int, str], object] = {}


def _replace(owner: Any, name: str, *values: Any) -> None:
    """Sets an attribute to a value, or with none, to what it was at first."""
    original = _originals.setdefault((id(owner), name), vars(owner).get(name, _ABSENT))
    value: Any = values[0] if values else original
    if value is _ABSENT:
        delattr(owner, name)
    elif isinstance(owner, type) and is_remote(value) and type(value).__name__ == "function":
        setattr(owner, name, lambda *args, **kwargs: value(*args, **kwargs))  # It takes `self`.
    else:
        setattr(owner, name, value)


def _set_variables(variables: dict[str, str]) -> None:
    os.environ.clear()
    os.environ.update(variables)


def _send_logs(log: Callable[[str, int, str], None]) -> None:
    import logging

    class Handler(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            log(record.name, record.levelno, record.getMessage())

    logging.root.addHandler(Handler())
    logging.root.setLevel(logging.DEBUG)


def _send_warnings(warn: Callable[[Warning], None]) -> None:
    import warnings

    warnings.simplefilter("always")
    vars(warnings)["showwarning"] = lambda warning, *_: warn(warning)


REQUESTS: dict[str, Callable[..., None]] = {
    "logs": _send_logs,
    "replace": _replace,
    "variables": _set_variables,
    "warnings": _send_warnings,
}
