"""The scientific build's `sandbox.system`, for a preview1 module.

The default build's says what each name means. Here a stream and a process are descriptors.
"""

import posix
from collections.abc import Sequence
from posix import _exit
from posix import close as _close
from posix import open as _open
from posix import read as _read
from posix import write as _write
from select import select as _select
from typing import NoReturn

from sandbox import door
from science import host
from science.host import Function

type Stream = int
type Process = int

IS_SCIENTIFIC = True
LIBRARY = ("/usr/local/lib/python315.zip",)

_OUTCOMES = ("ok", "cancelled", "trap", "out-of-fuel", "out-of-memory", "stack-overflow", "quota")
_NO_STREAM = -1


def arguments() -> list[str]:
    return list(host.arguments)


def leave(status: int) -> NoReturn:
    _exit(status)


def standard(number: int) -> Stream:
    return number


def pipe() -> tuple[Stream, Stream]:
    ends = door.words(2)
    host.call(Function.PIPE, ends)
    return ends[0], ends[1]


def read(stream: Stream, most: int) -> bytes:
    return _read(stream, most)


def write(stream: Stream, data: bytes) -> None:
    while data:
        data = data[_write(stream, data) :]


def close(owned: Stream | Process) -> None:
    _close(owned)


def start(request: str, streams: Sequence[Stream | None]) -> Process:
    descriptors = [_NO_STREAM if stream is None else stream for stream in streams]
    process = door.words(1)
    host.call(Function.START, *door.text(request), *descriptors, process)
    return process[0]


def wait(process: Process) -> tuple[int, str]:
    ending = door.words(6)
    host.call(Function.WAIT, process, ending)
    exit_code = ending[0]
    outcome = _OUTCOMES[ending[1]]
    return exit_code, "error" if exit_code and outcome == "ok" else outcome


def kill(process: Process) -> None:
    host.call(Function.KILL, process)


def ready(
    readers: Sequence[Stream | Process], writers: Sequence[Stream], seconds: float | None
) -> list[int]:
    readable, writable, _ = _select(readers, writers, (), seconds)
    places = [place for place, one in enumerate(readers) if one in readable]
    return places + [place for place, one in enumerate(writers, len(readers)) if one in writable]


def is_executable(path: str) -> bool:
    answer = door.words(1)
    _from_root(Function.IS_EXECUTABLE, path, answer)
    return bool(answer[0])


def set_executable(path: str, executable: bool) -> None:
    _from_root(Function.SET_EXECUTABLE, path, executable)


def _from_root(function: Function, path: str, last: int | door.Buffer) -> None:
    root = _open("/", posix.O_RDONLY | posix.O_DIRECTORY)
    try:
        host.call(function, root, *door.text(path.lstrip("/") or "."), last)
    finally:
        _close(root)
