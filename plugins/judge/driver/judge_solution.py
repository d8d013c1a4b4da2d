"""The solution's process. Nothing here is trusted: the solution can change all of it."""

import marshal
import os
import sys

import judge_blame
import judge_errors
import judge_mocks
import judge_operations
import judge_twins
from judge_job import (
    SOLUTION_FILE,
    Printed,
    find_entry,
    load,
    new_module,
    parse_json,
    set_up,
    text_stream,
)
from judge_peer import DATA_CLASSES, Peer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any


class Solution(Peer):
    """Loads the solution, and does with it what the tests ask."""

    def __init__(self) -> None:
        super().__init__()
        self._namespace = new_module("solution")
        self._failure: tuple[str, str | None] | None = None
        self._folder = os.getcwd()
        self._runner: Any = None
        self._arguments: dict[int, list[object]] = {}
        """What the tests gave to the constructor of each object that they made, by its identity."""
        self.requests = {
            "load": self._load,
            "global": self._namespace.__getitem__,
            "origin": self._origin,
            "entry": lambda entry: find_entry(self._namespace, entry),
            "case": self._case,
            "make": self._make,
            "is blind": self._is_blind,
            "data": _as_data,
            "mocks": lambda request, *operands: judge_mocks.REQUESTS[request](*operands),
            "type": type,
            "classes": lambda value: [judge_errors.name_of(cls) for cls in type(value).__mro__],
            "await": self._await,
            "attribute": getattr,
        }

    def _load(self, prelude: str, compiled: bytes, source: str) -> tuple[list[str], list[str]]:
        """Runs the solution. Gives the names that it has, and those that are its own classes."""
        self.make_way_for(prelude + source)
        load(prelude, marshal.loads(compiled), source, self._namespace)
        members = self._namespace.items()
        classes = [name for name, one in members if isinstance(one, type) and _is_own(one)]
        return list(self._namespace), classes

    def _origin(self, name: str) -> str | None:
        """The module that a name was imported from, or is."""
        value = self._namespace[name]
        if isinstance(value, type(sys)):
            return value.__name__
        is_imported = isinstance(value, type) and value.__name__ == name and not _is_own(value)
        return f"{value.__module__}:{name}" if is_imported else None

    def _case(self, entry: str, args: Any, kwargs: Any) -> Any:
        """Calls the entry. Arguments that come as text are JSON."""
        args = parse_json(args) if isinstance(args, str) else args
        kwargs = parse_json(kwargs) if isinstance(kwargs, str) else kwargs
        return find_entry(self._namespace, entry)(*args, **kwargs)

    def _make(self, cls: Any, kwargs: Any, *args: object) -> Any:
        """Makes an instance, which keeps its methods even if it is a kind of container."""
        made = judge_operations.apply("call", cls, kwargs, *args)
        self._arguments[id(made)] = [*args, *(kwargs or {}).values()]
        if _is_own(type(made)) and isinstance(made, (list, dict, set)):
            self.lend(made)
        return made

    def _await(self, coroutine: object) -> Any:
        """Runs a coroutine, in the event loop that has the tasks and generators of earlier ones."""
        self._runner = self._runner or __import__("asyncio").Runner()
        return self._runner.run(coroutine)

    def _is_blind(self, operation: str, left: object, right: object) -> bool:
        arguments = self._arguments.get(id(left), []) + self._arguments.get(id(right), [])
        return judge_twins.is_blind(operation, left, right, arguments)

    def is_copied(self, value: object) -> bool:
        cls = type(value)
        is_shared = cls.__name__ in self.shared and _is_own(cls)
        return is_shared and hasattr(value, "__dict__") and not _is_special(cls)

    def is_lent(self, value: object) -> bool:
        return super().is_lent(value) or self._is_member(value)

    def _is_member(self, value: object) -> bool:
        """Whether a value is of an enumeration of integers or texts that only the solution has."""
        cls = type(value)
        is_enumerated = issubclass(cls, (int, str)) and _is_special(cls)
        return is_enumerated and _is_own(cls) and cls.__name__ not in self.shared

    def refer_to(self, value: Any) -> tuple[str, Iterable[Any], Any]:
        if self._is_member(value):
            plain = str.__str__(value) if isinstance(value, str) else int.__int__(value)
            return "lent member", [plain], (self.lend(value), type(value).__name__)
        if type(value) is type and value in DATA_CLASSES.values():
            return "data class", (), value.__name__
        if type(value).__name__ == "coroutine" and not self.is_lent(value):
            return "coroutine", (), self.lend(value)
        return super().refer_to(value)

    def resolve(self, kind: str, items: list[Any], detail: Any) -> Any:
        if kind != "named":
            return super().resolve(kind, items, detail)
        module, name = detail
        if module == "solution" and name:
            return self._namespace[name]
        __import__(module)
        return getattr(sys.modules[module], name) if name else sys.modules[module]

    def named_tuple(self, name: str, fields: tuple[str, ...]) -> Any:
        own = self._namespace.get(name)
        is_own = isinstance(own, type) and getattr(own, "_fields", None) == fields
        return own if is_own else super().named_tuple(name, fields)

    def note_error(self, error: BaseException) -> None:
        self._failure = judge_blame.describe(error), judge_blame.lacking(error)

    def notes(self) -> Any:
        if self.printed.closed:
            self.printed = Printed()
            self._stdout = sys.stdout = text_stream(self.printed)
        notes = self.printed.getvalue(), self._failure
        self.printed.seek(0)
        self.printed.truncate()
        self._failure = None
        return notes

    def take_notes(self, notes: Any) -> None:
        shared, folder, seeds = notes
        self.shared = {name: self._namespace[name] for name in shared}
        if folder != self._folder:
            self._folder = folder
            os.chdir(folder)
        for module, seed in seeds:
            __import__(module)
            sys.modules[module].seed(seed)


def _is_own(cls: type) -> bool:
    return cls.__module__ == "solution"


def _is_special(cls: type) -> bool:
    return issubclass(cls, BaseException) or hasattr(cls, "_member_map_")


def _as_data(value: Any) -> object:
    """The contents of a container that is equal to them, as a `UserList` is, or else None."""
    from collections import abc

    for kind, base in (abc.Sequence, list), (abc.Mapping, dict), (abc.Set, set):
        if isinstance(value, base) or (isinstance(value, kind) and value == base(value)):
            return base(value)
    return None


def main(_: str) -> None:
    set_up(SOLUTION_FILE)
    Solution().serve()
