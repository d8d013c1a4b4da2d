"""One end of the conversation between the tests and the solution.

Data is copied. Any other object is lent: the other end gets a `Remote`, which asks for each use.
"""

import _operator
import io
import os
import sys
from _pickle import Unpickler, dumps

from judge_errors import error_class, error_of, name_of
from judge_graph import Graph
from judge_job import OUT_OF_MEMORY, Printed, describe, text_stream

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from typing import Any, NoReturn

COMPARISONS = ("eq", "ne", "lt", "le", "gt", "ge")
ARITHMETIC = [
    "add",
    "sub",
    "mul",
    "matmul",
    "truediv",
    "floordiv",
    "mod",
    "pow",
    "lshift",
    "rshift",
    "and",
    "or",
    "xor",
]
DATA_CLASSES = {
    cls.__name__: cls
    for cls in (bool, bytes, complex, dict, float, frozenset, int, list, set, str, tuple)
}
"""The only classes that the solution can hand to the tests as themselves, but for exceptions."""
_CONVERSIONS: dict[str, Any] = {
    "bool": bool,
    "float": float,
    "format": format,
    "hash": hash,
    "int": int,
    "iter": iter,
    "len": len,
    "next": next,
    "repr": repr,
    "reversed": reversed,
    "str": str,
}
_OPERATORS = ["abs", "neg", "pos", "invert", "index", "getitem", "setitem", "delitem"]
_OPERATIONS: dict[str, Any] = {
    **_CONVERSIONS,
    **{
        name: getattr(_operator, name, None) or getattr(_operator, f"{name}_")
        for name in (*COMPARISONS, *ARITHMETIC, *_OPERATORS, "contains")
    },
    "getattr": getattr,
    "setattr": setattr,
    "call": lambda target, args, kwargs: target(*args, **kwargs),
    "enter": lambda target: target.__enter__(),
    "exit": lambda target, *error: target.__exit__(*error),
    "instancecheck": lambda target, value: isinstance(value, target),
    "reflected": lambda target, name, other: _OPERATIONS[name](other, target),
}
"""What can be asked of a lent object, which is each function's first argument."""


class _PlainUnpickler(Unpickler):
    """Reads data, and nothing that names a class or a function."""

    def find_class(self, module: str, name: str) -> NoReturn:
        raise ValueError("a message holds only plain data")


class Remote:
    """An object of the other process. Each name of a class there has a subclass here."""

    __slots__ = ("_judge_handle", "_judge_peer")
    _judge_handle: int
    _judge_peer: Peer

    def __getattr__(self, name: str) -> Any:
        # Libraries take special names as protocols, of which some carry addresses.
        if name.startswith("__") and name not in ("__name__", "__doc__"):
            raise AttributeError(name)
        return self._judge_peer.use(self, "getattr", name)

    def __setattr__(self, name: str, value: object) -> None:
        self._judge_peer.use(self, "setattr", name, value)

    def __call__(self, /, *args: object, **kwargs: object) -> Any:
        return self._judge_peer.use(self, "call", args, kwargs)

    def __exit__(self, kind: object, error: object, traceback: object) -> Any:
        # Its answer is dropped, or it could swallow a failed assertion.
        self._judge_peer.use(self, "exit", *self._judge_peer.error_to_show(kind, error), None)

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return self._judge_peer.class_of(self)


def _forward(method: str, *asked: str) -> None:
    setattr(Remote, method, lambda self, *more: self._judge_peer.use(self, *asked, *more))


for _name in (*_CONVERSIONS, *COMPARISONS, *ARITHMETIC, *_OPERATORS):
    _forward(f"__{_name}__", _name)
for _name in ("contains", "enter", "instancecheck"):
    _forward(f"__{_name}__", _name)
for _name in ARITHMETIC:
    _forward(f"__r{_name}__", "reflected", _name)


def is_remote(value: object) -> bool:
    """Whether a value is a `Remote`, without asking it for its class as `isinstance` would."""
    return issubclass(type(value), Remote)


class Peer:
    """Asks and answers over the standard streams, which it hides from the code that it runs."""

    def __init__(self) -> None:
        self.shared: dict[str, type] = {}
        """The classes that both ends define, whose instances are copied."""
        self.requests: dict[str, Callable[..., Any]] = {}
        """What can be asked of this end itself."""
        self._lent: dict[int, Any] = {}
        self._handles: dict[int, int] = {}
        self._borrowed: dict[int, Any] = {}
        self._remote_classes: dict[str, type[Remote]] = {}
        self._input = os.fdopen(os.dup(0), "rb")
        self._output = os.fdopen(os.dup(1), "wb")
        nothing = os.open(os.devnull, os.O_RDWR)
        os.dup2(nothing, 0)
        os.dup2(nothing, 1)
        self.printed = Printed()
        self._stdout = sys.stdout = text_stream(self.printed)

    def use(self, target: Remote, operation: str, *operands: object) -> Any:
        return self.ask(target._judge_handle, operation, *operands)

    def ask(self, handle: int | None, operation: str, *operands: object) -> Any:
        """Has the other end do something to an object that it has lent, or with none, by itself."""
        graph = Graph(self)
        self._send((handle, operation), graph.write(operands))
        while True:
            request, table = self._receive()
            if request is None:
                break
            self._answer(request, table)
        try:
            value, error = graph.read(table)
        except MemoryError:
            os._exit(OUT_OF_MEMORY)
        except Exception as fault:
            self.give_up(f"its answer cannot be read: {describe(fault)}")
        if error is not None:
            raise error
        return value

    def serve(self) -> NoReturn:
        while True:
            self._answer(*self._receive())

    def _answer(self, request: tuple[int | None, str], table: Any) -> None:
        graph = Graph(self)
        try:
            reply = graph.write(self._outcome(*request, graph.read(table)))
        except MemoryError:
            os._exit(OUT_OF_MEMORY)
        except Exception as fault:
            error = TypeError(f"a value cannot cross between the processes: {describe(fault)}")
            self.note_error(error)
            reply = Graph(self, first=len(table[1])).write((None, error))
        self._send(None, reply)

    def _outcome(self, handle: int | None, operation: str, operands: Any) -> tuple[Any, Any]:
        """The value that a request gives, and the exception that it raises."""
        try:
            if handle is None:
                return self.requests[operation](*operands), None
            self.check_request(operation, operands)
            return _OPERATIONS[operation](self._lent[handle], *operands), None
        except MemoryError:
            raise
        except BaseException as error:
            self.note_error(error)
            return None, error

    def _send(self, request: object, table: object) -> None:
        message = dumps((request, table, self.notes()))
        self._output.write(len(message).to_bytes(4) + message)
        self._output.flush()

    def _receive(self) -> tuple[Any, Any]:
        header = self._input.read(4)
        if not header:
            os._exit(0)
        try:
            message = io.BytesIO(self._input.read(int.from_bytes(header)))
            request, table, notes = _PlainUnpickler(message).load()
            self.take_notes(notes)
        except Exception as fault:
            self.give_up(f"its answer cannot be read: {describe(fault)}")
        return request, table

    def is_lent(self, value: object) -> bool:
        return id(value) in self._handles

    def lend(self, value: object) -> int:
        """An object's handle. From now on it is never copied."""
        handle = self._handles.setdefault(id(value), len(self._lent))
        self._lent[handle] = value
        return handle

    def refer_to(self, value: Any) -> tuple[str, Iterable[Any], Any]:
        """The row of an object that is not data."""
        cls = type(value)
        if is_remote(value):
            return "yours", (), value._judge_handle
        if issubclass(cls, BaseException):
            args = value.__reduce__()[1] if issubclass(cls, OSError) else value.args
            public = {name: one for name, one in vars(value).items() if name[:1] != "_"}
            return "error", (cls, args, tuple(public.items())), describe(value).partition(": ")[2]
        if self.shared.get(cls.__name__) is cls and hasattr(cls, "_member_map_"):
            return "member", (), (cls.__name__, value.name)
        if issubclass(cls, type) and issubclass(value, BaseException):
            return "error class", value.__bases__, (self.lend(value), *name_of(value))
        return "lent", (), (self.lend(value), cls.__name__)

    def resolve(self, kind: str, items: list[Any], detail: Any) -> Any:
        """The object that such a row stands for."""
        if kind == "yours":
            return self._lent[detail]
        if kind == "member":
            return self.shared[detail[0]]._member_map_[detail[1]]  # type: ignore[attr-defined]
        if kind == "error":
            return error_of(items[0], items[1], dict(items[2]), detail)
        handle, *names = detail
        if handle not in self._borrowed:
            if kind == "lent":
                self._borrowed[handle] = self._remote(handle, *names)
            else:
                self._borrowed[handle] = error_class(self.shared, items, *names)
        return self._borrowed[handle]

    def _remote(self, handle: int, name: str) -> Remote:
        if name not in self._remote_classes:
            self._remote_classes[name] = type(name, (Remote,), {"__slots__": ()})
        remote = object.__new__(self._remote_classes[name])
        object.__setattr__(remote, "_judge_handle", handle)
        object.__setattr__(remote, "_judge_peer", self)
        return remote

    # What each end decides for itself.

    def is_copied(self, value: object) -> bool:
        raise NotImplementedError

    def notes(self) -> Any:
        """What goes along with each message."""
        raise NotImplementedError

    def take_notes(self, notes: Any) -> None:
        raise NotImplementedError

    def give_up(self, reason: str) -> NoReturn:
        os._exit(1)

    def check_request(self, operation: str, operands: tuple[Any, ...]) -> None:
        """Raises if the other end may not do this to a lent object."""

    def note_error(self, error: BaseException) -> None:
        """Hears of an exception that is about to go to the other end."""

    def error_to_show(self, kind: object, error: object) -> tuple[object, object]:
        """What a context manager of the other end learns of an exception."""
        return kind, error

    def class_of(self, remote: Remote) -> type:
        return type(remote)
