"""All that differs between the builds: how they reach the host, and where their library is.

This is the default build's, for a component, whose results are laid out as the canonical ABI says.
The scientific build has a module of the same names in its place. A stream and a process are opaque to
the rest of this package: in preview1 they are descriptors.
"""

import errno
from array import array
from collections.abc import Sequence
from enum import IntEnum, auto
from typing import NamedTuple, NoReturn

from sandbox import door
from sandbox.errors import error


class Function(IntEnum):
    """What is behind the door, in the patch's order."""

    FREE = 2
    ARGUMENTS = auto()
    ENVIRONMENT = auto()
    EXIT = auto()
    STDIN = auto()
    STDOUT = auto()
    STDERR = auto()
    PIPE = auto()
    READ = auto()
    WRITE = auto()
    START = auto()
    WAIT = auto()
    KILL = auto()
    WATCH_READER = auto()
    WATCH_WRITER = auto()
    WATCH_PROCESS = auto()
    WATCH_CLOCK = auto()
    POLL = auto()
    DROP_READER = auto()
    DROP_WRITER = auto()
    DROP_PROCESS = auto()
    DROP_POLLABLE = auto()
    DROP_ERROR = auto()
    FOLDERS = auto()
    IS_EXECUTABLE = auto()
    SET_EXECUTABLE = auto()
    CREATE = auto()


class _Resource(NamedTuple):
    """A resource of the host's, and the functions that subscribe to it and drop it."""

    handle: int
    watch: Function
    drop: Function


type Stream = _Resource
type Process = _Resource

IS_SCIENTIFIC = False
LIBRARY = ("/python/lib/python3.14",)
"""The entries of `sys.path` that hold the standard library, and whatever else the build has."""

_START_ERRORS = ("EINVAL", "ENOENT", "EPERM", "ENOEXEC", "ENOMEM")
"""What each case of `start-error` means."""
_FILE_ERRORS = {20: "ENOENT", 33: "EROFS"}
"""What two cases of `error-code` mean."""

_folders: dict[str, int] = {}
"""The handles of the mounts, once they have been asked for."""


def _ask(function: Function, size: int, *values: int | door.Buffer) -> door.Buffer:
    """Calls a function whose result has this many words."""
    result = door.words(size)
    door.call(function, *values, result)
    return result


def _take(address: int, length: int) -> bytes:
    """The bytes that the host has allocated, which are then freed."""
    if not length:
        return b""
    try:
        return door.read(address, length)
    finally:
        door.call(Function.FREE, address)


def _list(function: Function, item_size: int, *values: int | door.Buffer) -> door.Buffer:
    """Calls a function that returns a list. Returns the words of all of its items."""
    address, count = _ask(function, 2, *values)
    return array("I", _take(address, 4 * item_size * count))


def _texts(words: door.Buffer) -> list[str]:
    return [_take(*words[place : place + 2]).decode() for place in range(0, len(words), 2)]


def _reader(handle: int) -> Stream:
    return _Resource(handle, Function.WATCH_READER, Function.DROP_READER)


def _writer(handle: int) -> Stream:
    return _Resource(handle, Function.WATCH_WRITER, Function.DROP_WRITER)


def _is_closed(result: door.Buffer) -> bool:
    """Whether a stream's error is that it is closed. Any other has a resource, which is dropped."""
    if not result[1]:
        door.call(Function.DROP_ERROR, result[2])
    return bool(result[1])


def arguments() -> list[str]:
    """The process's arguments, with its own name first."""
    return _texts(_list(Function.ARGUMENTS, 2))


def variables() -> dict[str, str]:
    """The process's environment. Only this build's app.py asks for it."""
    texts = _texts(_list(Function.ENVIRONMENT, 4))
    return dict(zip(texts[::2], texts[1::2], strict=True))


def leave(status: int) -> NoReturn:
    """Ends the process at once, with a status from 0 to 255."""
    door.call(Function.EXIT, status)
    raise AssertionError("the host did not end the process")


def standard(number: int) -> Stream:
    """The stdin (0), stdout (1) or stderr (2) that the process was started with."""
    handle = door.call(Function.STDIN + number)
    return _writer(handle) if number else _reader(handle)


def pipe() -> tuple[Stream, Stream]:
    """A new pipe's reading end and writing end."""
    reader, writer = _ask(Function.PIPE, 2)
    return _reader(reader), _writer(writer)


def read(stream: Stream, most: int) -> bytes:
    """Waits for some bytes. Only the end gives none."""
    result = _ask(Function.READ, 3, stream.handle, most)
    if not result[0]:
        return _take(result[1], result[2])
    if _is_closed(result):
        return b""
    raise error(errno.EIO)


def write(stream: Stream, data: bytes) -> None:
    """Waits for room, and writes all of at most 64 KiB."""
    result = _ask(Function.WRITE, 3, stream.handle, *door.data(data))
    if result[0]:
        raise error(errno.EPIPE if _is_closed(result) else errno.ENOSPC)


def close(owned: Stream | Process) -> None:
    """Lets go of a pipe's end or a process."""
    door.call(owned.drop, owned.handle)


def start(request: str, streams: Sequence[Stream | None]) -> Process:
    """Starts a process on copies of three streams. None is empty, or takes anything."""
    handles = [stream.handle if stream else 0 for stream in streams]
    has_failed, value = _ask(Function.START, 2, *door.data(request.encode()), *handles)
    if has_failed:
        raise error(getattr(errno, _START_ERRORS[value]))
    return _Resource(value, Function.WATCH_PROCESS, Function.DROP_PROCESS)


def wait(process: Process) -> tuple[int, str]:
    """Waits for a process. Returns its exit code, and its outcome, such as `ok` or `cancelled`."""
    ending = _ask(Function.WAIT, 10, process.handle)
    _take(ending[3], ending[4])  # Its cause.
    return ending[5], _take(ending[0], ending[1]).decode()


def kill(process: Process) -> None:
    """Ends a process, and all that it has started."""
    door.call(Function.KILL, process.handle)


def ready(
    readers: Sequence[Stream | Process], writers: Sequence[Stream], seconds: float | None
) -> list[int]:
    """Waits until some can go on, or the time is up. Returns their places in `readers + writers`.

    A process is readable once it has ended.
    """
    pollables = array("I", [door.call(one.watch, one.handle) for one in (*readers, *writers)])
    count = len(pollables)
    try:
        if seconds is not None:
            nanoseconds = array("Q", [min(int(seconds * 1e9), 1 << 62)])
            pollables.append(door.call(Function.WATCH_CLOCK, nanoseconds))
        places = _list(Function.POLL, 1, pollables, len(pollables))
        return [place for place in places if place < count]
    finally:
        for pollable in pollables:
            door.call(Function.DROP_POLLABLE, pollable)


def is_executable(path: str) -> bool:
    """Whether the file at an absolute path has its executable bit."""
    return bool(_from_root(Function.IS_EXECUTABLE, path))


def set_executable(path: str, executable: bool) -> None:
    """Sets or clears the executable bit of the file at an absolute path."""
    _from_root(Function.SET_EXECUTABLE, path, executable)


def create(path: str) -> int:
    """Makes a file at an absolute path, which only the patch can write to."""
    root = _root()
    # The snapshot must hold no handle.
    _folders.clear()
    has_failed, handle = _ask(Function.CREATE, 2, root, *door.text(path.lstrip("/")))
    if has_failed:
        raise error(errno.EIO, path)
    return handle


def _root() -> int:
    if not _folders:
        words = _list(Function.FOLDERS, 3)
        for place in range(0, len(words), 3):
            _folders[_take(words[place + 1], words[place + 2]).decode()] = words[place]
    return _folders["/"]


def _from_root(function: Function, path: str, *rest: int) -> int:
    relative = door.data((path.lstrip("/") or ".").encode())
    has_failed, value, *_ = _ask(function, 1, _root(), *relative, *rest).tobytes()
    if has_failed:
        raise error(getattr(errno, _FILE_ERRORS.get(value, "EPERM")))
    return value
