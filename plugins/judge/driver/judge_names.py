"""What a name means that the tests use and do not define."""

import builtins
import sys

import judge_shadows
from judge_guard import Guard
from judge_peer import is_remote

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

ALIASES = {
    "np": "numpy",
    "numpy": "numpy",
    "pandas": "pandas",
    "pd": "pandas",
    "pytest": "pytest",
}
"""The usual names of the packages that tests compare with."""
DATA_PACKAGES = ("collections", "datetime", "decimal", "fractions", "pathlib")


class Names(dict[str, object]):
    """The tests' builtins. The solution gives the names that neither Python nor its library has."""

    def __init__(self, guard: Guard, defined: set[str], tests: str, entry: str | None) -> None:
        super().__init__(vars(builtins))
        self._guard = guard
        self._defined = defined
        self._tests = tests
        self._entry = entry
        if guard.classes and "type(" in tests:
            self["type"] = _type_asking(guard)
        if entry:
            self.pop(entry, None)
            return
        shadowed = {name for name in self.keys() & defined if name[0] != "_" and name in tests}
        if shadowed:
            for name in judge_shadows.meant_for_solution(tests, shadowed):
                del self[name]

    def __missing__(self, name: str) -> Any:
        value = None if name == self._entry else self._from_library(name)
        if value is not None:
            self[name] = value
            return value
        if name not in self._defined:
            raise KeyError(name)
        value = self.of_solution(name)
        # Data is fetched at each use, since the solution may change it.
        if type(value).__name__ in ("function", "type"):
            self[name] = value
        return value

    def of_solution(self, name: str) -> Any:
        if name not in self._defined:
            raise AttributeError(f"the solution does not define {name}")
        value = self._guard.tell("global", name)
        if not is_remote(value):
            self._guard.uses += 1
        elif name[0].isupper():
            self._guard.constructors.add(value._judge_handle)
        return value

    def _from_library(self, name: str) -> Any:
        """This process's own copy of a module or a class that only the solution has imported."""
        is_module = name in sys.stdlib_module_names or name in ALIASES
        is_module = is_module and f"{name}." in self._tests
        if not (is_module or (name[0].isupper() and name in self._defined)):
            return None
        origin = self._guard.tell("origin", name) if name in self._defined else None
        module, _, member = str(origin).partition(":")
        if is_module and not (member and module == name):
            return __import__(ALIASES.get(name, name))
        # Only a public class of a package that holds data, since the solution chose the module.
        package = module.partition(".")[0]
        if member == name and package in DATA_PACKAGES:
            return getattr(__import__(package), name, None)
        return None


def _type_asking(guard: Guard) -> type:
    """A `type` that gives, for the solution's object, the proxy of its class."""

    class Asking(type):
        def __call__(cls, *args: Any) -> Any:
            claimed = guard.ask(None, "type", *args) if is_remote(args[0]) else None
            return claimed if is_remote(claimed) else type(*args)

        def __instancecheck__(cls, value: object) -> bool:
            return isinstance(value, type)

    return Asking("type", (), {})
