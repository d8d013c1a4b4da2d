"""One end of the conversation between the tests and the solution.

Data is copied. Any other object is lent: the other end gets a `Remote`, which asks for each use.
"""

import io
import os
import sys
from _pickle import Unpickler, dumps

import judge_blame
import judge_errors
import judge_links
import judge_remote
from judge_graph import Graph
from judge_job import OUT_OF_MEMORY, Printed, text_stream
from judge_operations import abilities, apply

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from typing import Any, NoReturn

    from judge_links import Links
    from judge_remote import Remote

DATA_CLASSES = {
    cls.__name__: cls
    for cls in (
        bool,
        bytes,
        complex,
        dict,
        float,
        frozenset,
        int,
        list,
        set,
        str,
        tuple,
        type(None),
    )
}
"""The only classes that the solution can hand to the tests as themselves, but for exceptions."""
LASTING = ("getattr", "global", "make", "setattr")
"""The requests whose data is kept in step afterwards."""
FIRST_PIECE = 2 << 10
PIECE = 64 << 10
RAW_STREAMS = ("open(0", "open(1", "os.read", "os.write", "os.dup", "__std", "/dev/std", "capfd")
"""How code reaches the standard streams other than by `sys.stdin` and `sys.stdout`."""

_read = os.read
_write = os.write


class _PlainUnpickler(Unpickler):
    """Reads data, and nothing that names a class or a function."""

    def find_class(self, module: str, name: str) -> NoReturn:
        raise ValueError("a message holds only plain data")


def is_remote(value: object) -> bool:
    """Whether a value is a `Remote`, without asking it for its class as `isinstance` would."""
    return hasattr(type(value), "_judge_handle")


class Peer:
    """Asks and answers over the standard streams."""

    def __init__(self) -> None:
        self.shared: dict[str, type] = {}
        """The classes that both ends define, whose instances are copied."""
        self.requests: dict[str, Callable[..., Any]] = {}
        """What can be asked of this end itself."""
        self._lent: dict[int, Any] = {}
        self._handles: dict[int, int] = {}
        self._borrowed: dict[int, Any] = {}
        self._named_tuples: dict[object, Any] = {}
        self._links: Links | None = None
        self._input = 0
        self._output = 1
        self.printed = Printed()
        self._stdout = sys.stdout = text_stream(self.printed)
        sys.stdin = text_stream(Printed())

    def make_way_for(self, source: str) -> None:
        """Moves the conversation off the standard streams if some code may use them, which is slower."""
        if any(way in source for way in RAW_STREAMS):
            self._input = os.dup(0)
            self._output = os.dup(1)
            nothing = os.open(os.devnull, os.O_RDWR)
            os.dup2(nothing, 0)
            os.dup2(nothing, 1)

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
            self.give_up(f"its answer cannot be read: {judge_blame.describe(fault)}")
        if error is not None:
            raise error
        self._link(operation, graph)
        return value

    def _link(self, operation: str, graph: Graph) -> None:
        if operation in LASTING and graph.can_change():
            self._links = self._links or judge_links.Links()
            self._links.keep(operation, graph)

    def serve(self) -> NoReturn:
        while True:
            self._answer(*self._receive())

    def _answer(self, request: tuple[int | None, str], table: Any) -> None:
        graph = Graph(self)
        try:
            value, error = self._outcome(*request, graph.read(table))
            reply = graph.write((value, error))
        except MemoryError:
            os._exit(OUT_OF_MEMORY)
        except Exception as fault:
            error = TypeError(
                f"a value cannot cross between the processes: {judge_blame.describe(fault)}"
            )
            self.note_error(error)
            reply = Graph(self, first=len(table[1])).write((None, error))
        self._send(None, reply)
        if error is None:
            self._link(request[1], graph)

    def _outcome(self, handle: int | None, operation: str, operands: Any) -> tuple[Any, Any]:
        """The value that a request gives, and the exception that it raises."""
        try:
            if handle is None:
                return self.requests[operation](*operands), None
            self.check_request(self._lent[handle], operation, operands)
            return apply(operation, self._lent[handle], *operands), None
        except MemoryError:
            raise
        except BaseException as error:
            self.note_error(error)
            return None, error

    def _send(self, request: object, table: object) -> None:
        changes = self._links and self._links.write_changes()
        message = dumps((request, table, changes, self.notes()))
        left = memoryview(len(message).to_bytes(4) + message)
        while left:
            left = left[_write(self._output, left) :]

    def _receive(self) -> tuple[Any, Any]:
        """The next message. The ends take turns, so nothing ever follows it in the pipe."""
        data = bytearray()
        while len(data) < 4 + int.from_bytes(data[:4]):
            piece = _read(self._input, PIECE if data else FIRST_PIECE)
            if not piece:
                os._exit(0)
            data += piece
        try:
            request, table, changes, notes = _PlainUnpickler(io.BytesIO(data[4:])).load()
            self.take_notes(notes)
            if self._links:
                self._links.read_changes(changes)
        except Exception as fault:
            self.give_up(f"its answer cannot be read: {judge_blame.describe(fault)}")
        return request, table

    def is_lent(self, value: object) -> bool:
        return id(value) in self._handles or is_remote(value)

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
            return (
                "error",
                (cls, args, tuple(public.items()), judge_errors.cause_of(value)),
                judge_blame.describe(value).partition(": ")[2],
            )
        if self.shared.get(cls.__name__) is cls and hasattr(cls, "_member_map_"):
            return "member", (), (cls.__name__, value.name)
        if issubclass(cls, type) and issubclass(value, BaseException):
            return "error class", value.__bases__, (self.lend(value), *judge_errors.name_of(value))
        return "lent", (), (self.lend(value), cls.__name__, abilities(cls))

    def resolve(self, kind: str, items: list[Any], detail: Any) -> Any:
        """The object that such a row stands for."""
        if kind == "yours":
            return self._lent[detail]
        if kind == "member":
            return self.shared[detail[0]]._member_map_[detail[1]]  # type: ignore[attr-defined]
        if kind == "error":
            cls, args, attributes, cause = items
            error = judge_errors.error_of(cls, args, dict(attributes), detail)
            error.__cause__ = cause
            return error
        handle, *names = detail
        if handle not in self._borrowed:
            if kind == "lent":
                self._borrowed[handle] = judge_remote.new_remote(self, handle, *names)
            elif kind == "lent member":
                self._borrowed[handle] = judge_remote.new_member(self, handle, names[0], items[0])
            else:
                self._borrowed[handle] = judge_errors.error_class(self.shared, items, *names)
        return self._borrowed[handle]

    # What each end decides for itself.

    def is_copied(self, value: object) -> bool:
        raise NotImplementedError

    def named_tuple(self, name: str, fields: tuple[str, ...]) -> Any:
        """The class for the named tuples that arrive with a name and some fields."""
        if (name, fields) not in self._named_tuples:
            made = __import__("collections").namedtuple(name, fields, rename=True)
            self._named_tuples[name, fields] = made
        return self._named_tuples[name, fields]

    def notes(self) -> Any:
        """What goes along with each message."""
        raise NotImplementedError

    def take_notes(self, notes: Any) -> None:
        raise NotImplementedError

    def give_up(self, reason: str) -> NoReturn:
        os._exit(1)

    def check_request(self, target: object, operation: str, operands: list[Any]) -> None:
        """Raises if the other end may not do this to a lent object."""

    def note_error(self, error: BaseException) -> None:
        """Hears of an exception that is about to go to the other end."""

    def error_to_show(self, kind: object, error: object) -> tuple[object, object]:
        """What a context manager of the other end learns of an exception."""
        return kind, error

    def class_of(self, remote: Remote) -> type:
        return type(remote)
