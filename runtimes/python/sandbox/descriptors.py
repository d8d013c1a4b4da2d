"""Pipes and duplicate descriptors, which the C library lacks.

A descriptor is the C library's own until it is duplicated. From then on, and for a pipe from the
start, `table` says what its number means. The number stays open in the C library, if only on
/dev/null, so that no other file is given it.
"""

import errno
import os
import posix
import stat
from collections.abc import Callable
from typing import Any

from sandbox import system, turns
from sandbox.errors import error
from sandbox.frames import replace

PIECE = 64 << 10
"""The most that one write to a pipe carries."""
MAX_NUMBER = 1023
STDIN_SIZE = 1 << 30
"""The size that `fstat` gives stdin, which may be a file that the host shows as a pipe.

Programs read it whole with `os.read(0, os.fstat(0).st_size)`, and a size of 0 would lose it.
"""

real: Any = type(posix)("posix")
"""The C library's own functions."""
vars(real).update(vars(posix))


class Open:
    """What one or more descriptors lead to."""

    users = 0

    def release(self) -> None:
        self.users -= 1
        if not self.users:
            self.close()

    def close(self) -> None:
        raise NotImplementedError


class Held(Open):
    """What stays open in the C library under its first number, until its last duplicate is closed."""

    def __init__(self, number: int) -> None:
        self.number = number
        self.close_number: Callable[[], object] | None = None
        """What closes that number, once the code has asked for that."""
        _held[number] = self

    def close(self) -> None:
        del _held[self.number]
        if self.close_number:
            self.close_number()


class File(Held):
    """A file."""


class Stream(Open):
    """An end of a pipe, one of the process's own three streams, or a process."""

    def __init__(self, stream: system.Stream, *, is_writing: bool, is_owned: bool = True) -> None:
        self.stream = stream
        self.is_writing = is_writing
        self.is_owned = is_owned
        self.is_blocking = True

    def read(self, most: int) -> bytes:
        if self.is_writing:
            raise error(errno.EBADF)
        if not most:
            return b""
        self._wait([self.stream], [])
        pieces = [system.read(self.stream, most)]
        while most == STDIN_SIZE and pieces[-1] and system.ready([self.stream], [], 0):
            pieces.append(system.read(self.stream, most))
        return b"".join(pieces)

    def write(self, data: Any) -> int:
        if not self.is_writing:
            raise error(errno.EBADF)
        with memoryview(data) as whole, whole.cast("B") as view:
            for start in range(0, len(view), PIECE):
                if start and not self.is_blocking:
                    return start
                self._wait([], [self.stream])
                system.write(self.stream, bytes(view[start : start + PIECE]))
            return len(view)

    def _wait(self, readers: list[system.Stream], writers: list[system.Stream]) -> None:
        if not self.is_blocking:
            if not system.ready(readers, writers, 0):
                raise error(errno.EAGAIN)
        elif not turns.is_alone():
            turns.wait(turns.Wait(None, None, readers, writers))

    def close(self) -> None:
        if self.is_owned:
            system.close(self.stream)


class Standard(Held, Stream):
    """One of the process's own three streams. Under preview 1, closing its number would end it."""

    def __init__(self, number: int) -> None:
        Held.__init__(self, number)
        Stream.__init__(self, system.standard(number), is_writing=number > 0, is_owned=False)


table: dict[int, Open] = {}
on_adoption: list[Callable[[int], None]] = []
"""What to tell when a descriptor of the C library's enters the table."""
_held: dict[int, Held] = {}
"""The files and standard streams in use, by their numbers in the C library."""


def add(opened: Open) -> int:
    """A new descriptor that leads to something."""
    number: int = real.open(os.devnull, os.O_RDWR)
    opened.users += 1
    table[number] = opened
    return number


def find(number: int) -> Open:
    """What a descriptor leads to. One of the C library's enters the table."""
    if number not in table:
        if number in _held:
            raise error(errno.EBADF)
        mode = real.fstat(number).st_mode
        opened: Open
        if number <= 2 and not stat.S_ISREG(mode):
            opened = Standard(number)
        else:
            opened = File(number)
        opened.users += 1
        table[number] = opened
        for tell in on_adoption:
            tell(number)
    return table[number]


def close(number: int, close_number: Callable[[], object]) -> None:
    """Closes a descriptor of the table. `close_number` closes it in the C library."""
    table.pop(number).release()
    if number in _held:
        _held[number].close_number = close_number
    else:
        close_number()


def _close(fd: int) -> None:
    if fd in table:
        close(fd, lambda: real.close(fd))
    elif fd in _held:
        raise error(errno.EBADF)
    else:
        real.close(fd)


def _pipe() -> tuple[int, int]:
    """Creates a pipe. Returns its reading end and its writing end."""
    reader, writer = system.pipe()
    return add(Stream(reader, is_writing=False)), add(Stream(writer, is_writing=True))


def _dup2(fd: int, fd2: int, inheritable: bool = True) -> int:
    """Makes a descriptor a duplicate of another."""
    opened = find(fd)
    if fd2 in _held and fd2 not in table:
        _held[fd2].close_number = None
    elif not _claim(fd2):
        find(fd2)
    opened.users += 1
    if fd2 in table:
        table[fd2].release()
    table[fd2] = opened
    return fd2


def _claim(number: int) -> bool:
    """Opens a number in the C library. Returns false if it was open."""
    if not 0 <= number <= MAX_NUMBER:
        raise error(errno.EBADF)
    try:
        real.fstat(number)
        return False
    except OSError:
        others = []
    while (other := real.open(os.devnull, os.O_RDWR)) != number:
        others.append(other)
    for other in others:
        real.close(other)
    for tell in on_adoption:
        tell(number)
    return True


def _readinto(stream: Stream, buffer: Any) -> int:
    with memoryview(buffer) as whole, whole.cast("B") as view:
        data = stream.read(len(view))
        view[: len(data)] = data
    return len(data)


def _stat(stream: Stream) -> os.stat_result:
    times = {f"st_{kind}time_ns": 0 for kind in "amc"}
    size = 0 if stream.is_owned or stream.is_writing else STDIN_SIZE
    return os.stat_result((stat.S_IFIFO | 0o600, id(stream), 0, 1, 0, 0, size, 0, 0, 0), times)


def _failing(code: int) -> Callable[..., Any]:
    def fail(*_: object) -> None:
        raise error(code)

    return fail


def _divert(name: str, of_stream: Callable[..., Any]) -> None:
    """Has a function of `os` follow the table."""
    of_file = getattr(real, name)

    def either(fd: Any, *args: Any) -> Any:
        if name == "fstat" and fd == 0:
            find(fd)
        opened = table.get(fd.fileno() if hasattr(fd, "fileno") else fd)
        if isinstance(opened, Stream):
            return of_stream(opened, *args)
        return of_file(opened.number if isinstance(opened, File) else fd, *args)

    replace(name, either, os)


def close_streams() -> None:
    """Closes the ends of pipes that are still open, as the end of the process would."""
    for number, opened in list(table.items()):
        if isinstance(opened, Stream) and opened.is_owned:
            table.pop(number).release()


def install() -> None:
    """Has `os` use the table."""
    replace("close", _close, os)
    replace("pipe", _pipe, os)
    replace("dup", lambda fd, /: add(find(fd)), os)
    replace("dup2", _dup2, os)
    _divert("read", Stream.read)
    _divert("readinto", _readinto)
    _divert("write", Stream.write)
    _divert("fstat", _stat)
    _divert("get_blocking", lambda stream: stream.is_blocking)
    _divert("set_blocking", lambda stream, flag: setattr(stream, "is_blocking", bool(flag)))
    for name in ("lseek", "pread", "pwrite"):
        _divert(name, _failing(errno.ESPIPE))
    for name in ("fdatasync", "fsync", "ftruncate"):
        _divert(name, _failing(errno.EINVAL))
