"""The tests' end of the conversation, which decides what the solution may learn and claim.

The rule is that the tests' own values are compared here, and never by the solution.
"""

import marshal
import os
import sys

import judge_errors
from judge_graph import kind_of
from judge_job import report
from judge_operations import ARITHMETIC, COMPARISONS, IN_PLACE
from judge_peer import DATA_CLASSES, Peer, is_remote

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from types import CodeType
    from typing import Any, NoReturn

    from judge_mocks import Mocks
    from judge_remote import Remote

SCALING = ("add", "mul", "matmul", "truediv", "floordiv", "pow")
"""The operators that may join the solution's object to data, since no test of nearness uses them."""
VERDICT_METHODS = ["equals", "startswith", "endswith", "issubset", "issuperset", "isdisjoint"]
"""Methods of data that take an expected value, and say whether it matches."""
WAYS_IN = ("_", "ag_", "cr_", "f_", "gi_", "tb_")
"""How the attributes start that lead from an object to the tests' code and variables."""
_getcwd = os.getcwd
_ITERATORS = {cls.__name__: cls for cls in (type(_ for _ in ()), map, filter, zip)}


class Guard(Peer):
    """The solution, as the tests reach it."""

    def __init__(self, namespace: dict[str, Any]) -> None:
        super().__init__()
        self.uses = 0
        """How often the solution has been asked for more than a function or a class."""
        self.mocks: Mocks | None = None
        self.failure: str | None = None
        """The solution's last exception, in its own words."""
        self.lack: str | None = None
        """What the solution last found the sandbox to lack."""
        self.seeds: list[tuple[str, object]] = []
        """The seeds that the tests have set since the last message, each with its module."""
        self.constructors: set[int] = set()
        """The handles of what the tests name as classes."""
        self._namespace = namespace
        self.classes: list[str] = []
        """The names of the solution's own classes."""
        self._made: set[int] = set()
        """The handles of objects that the tests made, and that never came back as an answer."""
        self._steppers: set[int] = set()
        """The handles of methods that may raise `StopIteration`."""
        self._doubted: dict[int, tuple[str, ...]] = {}
        """For some handles, the operations whose answer would be the solution's own verdict."""
        self._tuples: set[type] = set()
        """The classes that stand for the solution's named tuples."""
        self._claims: dict[int, type] = {}

    def load(self, prelude: str, compiled: CodeType, source: str) -> set[str]:
        """Has the solution run, and gives its global names."""
        names, self.classes = self.tell("load", prelude, marshal.dumps(compiled), source)
        # A special name, such as `__path__`, would steer the importer.
        return {name for name in names if not name.startswith("__")}

    def tell(self, request: str, *operands: object) -> Any:
        """Makes a request of the judge's own, which is no use of the solution."""
        return self._ask(None, request, *operands)

    def ask(self, handle: int | None, operation: str, *operands: object) -> Any:
        self.uses += 1
        if self.mocks:
            self.mocks.send_changes()
        return self._ask(handle, operation, *operands)

    def _ask(self, handle: int | None, operation: str, *operands: object) -> Any:
        try:
            return super().ask(handle, operation, *operands)
        except StopIteration as error:
            # Anywhere else it would end a `map` over the tests' inputs, as if all had been tried.
            if operation == "next" or handle in self._steppers:
                raise
            raise RuntimeError("the solution raised StopIteration") from error

    def use(self, target: Remote, operation: str, *operands: Any) -> Any:
        handle = target._judge_handle
        if operation == "getattr":
            return self._attribute(target, operands[0])
        if operation == "call" and handle in self.constructors:
            made = self.ask(None, "make", target, *operands)
            if is_remote(made):
                self._made.add(made._judge_handle)
            return made
        if operation in self._doubted.get(handle, ()):
            raise AssertionError
        if operation == "contains" and handle not in self._made:
            return operands[0] in (item for item in iter(target))
        if operation in ("instancecheck", "subclasscheck") and not is_remote(operands[0]):
            return type(operands[0]) in self._tuples and self.ask(handle, operation, *operands)
        name = operands[0] if operation == "reflected" else IN_PLACE.get(operation, operation)
        is_apart = bool(operands) and not _is_proxy(operands[-1])
        if name in COMPARISONS and is_apart:
            data = self.ask(None, "data", target)
            is_data = type(data) in (list, dict, set)
            return getattr(data, f"__{name}__")(operands[-1]) if is_data else NotImplemented
        if name in ARITHMETIC and is_apart:
            return self._with_data(target, name, operation, operands)
        if operation in COMPARISONS:
            return self._compare(operation, target, operands[0])
        return self.ask(handle, operation, *operands)

    def _with_data(self, target: Remote, name: str, operation: str, operands: Any) -> Any:
        """Does arithmetic on the solution's object and data, unless the data may be what is expected."""
        handle = target._judge_handle
        is_made = handle in self._made
        if not is_made and name not in SCALING:
            return NotImplemented
        result = self.ask(handle, operation, *operands)
        if result is target and is_made:
            self._made.add(handle)
        if not is_remote(result):
            return result if is_made and name != "sub" else NotImplemented
        if name == "sub" and operation not in IN_PLACE:
            self._doubted[result._judge_handle] = ("abs", "float", "round")
        return result

    def _compare(self, operation: str, left: Remote, right: Remote) -> Any:
        """Compares two of the solution's objects, and fails the test if their class is blind."""
        if operation == "eq" and self._equals_anything(left):
            return False
        answer = self.ask(left._judge_handle, operation, right)
        if answer is not False and self.ask(None, "is blind", operation, left, right) is not False:
            if not is_remote(answer):
                raise AssertionError
            # It may be an expression, as in a builder of queries, but it is no truth.
            self._doubted[answer._judge_handle] = ("bool",)
        return answer

    def _attribute(self, target: Remote, name: str) -> Any:
        if name in VERDICT_METHODS and target._judge_handle not in self._made:
            raise AttributeError(f"a {type(target).__name__} is not data, so it has no {name}")
        value = self.ask(target._judge_handle, "getattr", name)
        if is_remote(value) and name in ("next", "send"):
            self._steppers.add(value._judge_handle)
        return value

    def _equals_anything(self, target: Remote) -> bool:
        try:
            return bool(self.ask(target._judge_handle, "eq", object()))
        except Exception:
            return False

    def check_request(self, target: object, operation: str, operands: list[Any]) -> None:
        if operation in ("getattr", "setattr", "delattr"):
            name = operands[0]
            if type(name) is not str or _is_hidden(target, name, operation != "getattr"):
                raise AttributeError("that attribute of the tests' object is hidden")

    def error_to_show(self, kind: Any, error: Any) -> tuple[object, object]:
        if isinstance(error, AssertionError):
            return AssertionError, AssertionError()
        return kind, error

    def class_of(self, remote: Remote) -> type:
        """The nearest class of a library that an object claims, unless it would pass for data."""
        handle = remote._judge_handle
        if handle not in self._claims:
            self._claims[handle] = type(remote)
            for module, name in self.ask(None, "classes", remote):
                cls: Any = (
                    _ITERATORS.get(name)
                    if module == "builtins"
                    else judge_errors.imported(module, name)
                )
                if issubclass(type(cls), type) and kind_of(cls) is None:
                    if not cls.__module__.startswith(("numpy", "pandas", "unittest", "_pytest")):
                        self._claims[handle] = cls
                    break
        return self._claims[handle]

    def is_copied(self, value: object) -> bool:
        cls = type(value)
        return self._share(cls) and cls.__new__ is object.__new__ and hasattr(value, "__dict__")

    def named_tuple(self, name: str, fields: tuple[str, ...]) -> Any:
        cls = super().named_tuple(name, fields)
        if name in self.classes and cls not in self._tuples:
            self._tuples.add(cls)
            cls.__getattr__ = lambda value, wanted: self._attribute_of_tuple(value, wanted)
        return cls

    def _attribute_of_tuple(self, value: object, name: str) -> Any:
        """A method or a property that the solution's class adds to a named tuple."""
        if name.startswith("__") or name in VERDICT_METHODS:
            raise AttributeError(name)
        return self.ask(None, "attribute", value, name)

    def _share(self, cls: Any) -> bool:
        """Notes a class of the tests if the solution has one of that name, and says whether it has."""
        is_own = issubclass(type(cls), type) and cls.__module__ == self._namespace["__name__"]
        if is_own and cls.__name__ in self.classes and cls.__dictoffset__:
            self.shared[cls.__name__] = cls
            return True
        return False

    def refer_to(self, value: Any) -> tuple[str, Iterable[Any], Any]:
        if type(value) is type(sys):
            return "named", (), (value.__name__, None)
        if not is_remote(value) and callable(value):
            module, name = judge_errors.name_of(value)
            if self._share(value):
                return "named", (), ("solution", value.__name__)
            if (
                module != self._namespace["__name__"]
                and judge_errors.imported(module, name) is value
            ):
                return "named", (), (module, name)
        return super().refer_to(value)

    def resolve(self, kind: str, items: list[Any], detail: Any) -> Any:
        if kind == "data class":
            return DATA_CLASSES[detail]
        if kind == "coroutine":
            return self._awaiting(super().resolve("lent", [], (detail, "coroutine", ())))
        if kind == "lent":
            self._made.discard(detail[0])
        return super().resolve(kind, items, detail)

    async def _awaiting(self, coroutine: Remote) -> Any:
        return self.ask(None, "await", coroutine)

    def notes(self) -> Any:
        for name in self.classes:
            self._share(self._namespace.get(name))
        notes = list(self.shared), _getcwd(), self.seeds.copy()
        self.seeds.clear()
        return notes

    def take_notes(self, notes: Any) -> None:
        printed, failure = notes
        if printed:
            sys.stdout.write(printed.decode(errors="replace"))
        if failure:
            self.failure = f"{failure[0]:.300}"
            self.lack = f"{failure[1]:.300}" if failure[1] else self.lack

    def give_up(self, reason: str) -> NoReturn:
        report("broken", reason=reason)
        os._exit(0)


def _is_proxy(value: object) -> bool:
    """Whether a value is the solution's, and is not also a number or a text as a member is."""
    return is_remote(value) and not issubclass(type(value), (int, str))


def _is_hidden(target: object, name: str, is_changed: bool) -> bool:
    """Whether an attribute would show the solution the tests, or let it change their checks."""
    if name.startswith(WAYS_IN):
        return is_changed or name not in ("__name__", "__qualname__", "__doc__")
    cls = type(target)
    if hasattr(cls, "assert_called"):
        return hasattr(cls, name) or name == "method_calls"
    if "assert_called" in getattr(target, "__dict__", ()):
        return True  # It is a function of `autospec`'s.
    return is_changed and callable(getattr(cls, name, None))
