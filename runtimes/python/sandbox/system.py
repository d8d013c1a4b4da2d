"""All that differs between the builds: how they reach the host, and where their library is.

This is the default build's, for a component. The scientific build has a module of the same names in
its place. A stream and a process are opaque to the rest of this package: in preview1 they are
descriptors.
"""

import errno
import posix

from componentize_py_types import Err  # type: ignore[import-not-found]
from wit_world.imports import (  # type: ignore[import-not-found]
    environment,
    exit,
    modes,
    monotonic_clock,
    poll,
    preopens,
    processes,
    stderr,
    stdin,
    stdout,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any, NoReturn

type Stream = Any
type Process = Any

IS_SCIENTIFIC = False
LIBRARY = ("/python/lib/python3.14",)
"""The entries of `sys.path` that hold the standard library, and whatever else the build has."""

_START_ERRORS = {
    "INVALID": errno.EINVAL,
    "NOT_FOUND": errno.ENOENT,
    "DENIED": errno.EPERM,
    "NOT_A_PROGRAM": errno.ENOEXEC,
    "NO_MEMORY": errno.ENOMEM,
}
_MODE_ERRORS = {"NO_ENTRY": errno.ENOENT, "READ_ONLY": errno.EROFS}


def _error(code: int) -> OSError:
    return OSError(code, posix.strerror(code))


def _kept(resource: Any) -> Any:
    """A resource that outlasts the exit handlers, one of which would drop it."""
    resource.finalizer.atexit = False
    return resource


def arguments() -> list[str]:
    """The process's arguments, with its own name first."""
    return list(environment.get_arguments())


def leave(status: int) -> NoReturn:
    """Ends the process at once, with a status from 0 to 255."""
    exit.exit_with_code(status)
    raise AssertionError("the host did not end the process")


def standard(number: int) -> Stream:
    """The stdin (0), stdout (1) or stderr (2) that the process was started with."""
    return _kept((stdin.get_stdin, stdout.get_stdout, stderr.get_stderr)[number]())


def pipe() -> tuple[Stream, Stream]:
    """A new pipe's reading end and writing end."""
    reader, writer = processes.pipe()
    return _kept(reader), _kept(writer)


def read(stream: Stream, most: int) -> bytes:
    """Waits for some bytes. Only the end gives none."""
    try:
        return bytes(stream.blocking_read(most))
    except Err as error:
        if type(error.value).__name__.endswith("Closed"):
            return b""
    raise _error(errno.EIO)


def write(stream: Stream, data: bytes) -> None:
    """Waits for room, and writes all of at most 64 KiB."""
    try:
        stream.blocking_write_and_flush(data)
        return
    except Err as error:
        is_closed = type(error.value).__name__.endswith("Closed")
    raise _error(errno.EPIPE if is_closed else errno.ENOSPC)


def close(owned: Stream | Process) -> None:
    """Lets go of a pipe's end or a process."""
    # Calling the finalizer itself does nothing once the exit handlers have run.
    _, drop, args, _ = owned.finalizer.detach()
    drop(*args)


def start(request: str, streams: Sequence[Stream | None]) -> Process:
    """Starts a process on copies of three streams. None is empty, or takes anything."""
    try:
        return _kept(processes.start(request, *streams))
    except Err as error:
        code = _START_ERRORS[error.value.name]
    raise _error(code)


def wait(process: Process) -> tuple[int, str]:
    """Waits for a process. Returns its exit code, and its outcome, such as `ok` or `cancelled`."""
    ending = process.wait()
    return ending.exit_code, ending.outcome


def kill(process: Process) -> None:
    """Ends a process, and all that it has started."""
    process.kill()


def ready(
    readers: Sequence[Stream | Process], writers: Sequence[Stream], seconds: float | None
) -> list[int]:
    """Waits until some can go on, or the time is up. Returns their places in `readers + writers`.

    A process is readable once it has ended.
    """
    pollables = [one.subscribe() for one in (*readers, *writers)]
    count = len(pollables)
    if seconds is not None:
        pollables.append(monotonic_clock.subscribe_duration(min(int(seconds * 1e9), 1 << 62)))
    try:
        return [place for place in poll.poll(pollables) if place < count]
    finally:
        for pollable in pollables:
            close(pollable)


def is_executable(path: str) -> bool:
    """Whether the file at an absolute path has its executable bit."""
    return bool(_from_root(modes.is_executable, path))


def set_executable(path: str, executable: bool) -> None:
    """Sets or clears the executable bit of the file at an absolute path."""
    _from_root(modes.set_executable, path, executable)


_root: list[Any] = []
"""The root folder, once it has been asked for."""


def _from_root(function: Any, path: str, *rest: object) -> object:
    if not _root:
        _root.extend(_kept(folder) for folder, name in preopens.get_directories() if name == "/")
    try:
        return function(_root[0], path.lstrip("/") or ".", *rest)
    except Err as error:
        code = _MODE_ERRORS.get(error.value.name, errno.EPERM)
    raise _error(code)
