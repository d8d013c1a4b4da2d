"""`open` and the standard streams, for the descriptors of the table and the usual names in /dev."""

import builtins
import io
import os
import sys
from types import MethodType
from typing import IO, Any
from weakref import WeakSet, ref

from sandbox import descriptors
from sandbox.frames import replace

STREAMS = {"/dev/stdin": 0, "/dev/stdout": 1, "/dev/stderr": 2}

written: WeakSet[IO[Any]] = WeakSet()
"""The files that were opened for writing."""
paths: dict[int, str] = {}
"""The path from which each number was last opened for writing."""

_raws: dict[int, list[ref[io.FileIO]]] = {}
"""The raw files on each descriptor that is still the C library's."""
_real_open = io.open


class _Raw(io.FileIO):
    """A raw file that follows the table of descriptors."""

    def read(self, size: int | None = -1, /) -> Any:
        if size is None or size < 0:
            return self.readall()
        try:
            return os.read(self.fileno(), size)
        except BlockingIOError:
            return None

    def readall(self) -> Any:
        pieces = []
        while piece := self.read(descriptors.PIECE):
            pieces.append(piece)
        return b"".join(pieces) if pieces else piece

    def readinto(self, buffer: Any, /) -> Any:
        try:
            return os.readinto(self.fileno(), buffer)
        except BlockingIOError:
            return None

    def write(self, data: Any, /) -> Any:
        try:
            return _write_whole(self.fileno(), data)
        except BlockingIOError:
            return None

    def seekable(self) -> bool:
        return not isinstance(descriptors.table.get(self.fileno()), descriptors.Stream)

    def seek(self, offset: int, whence: int = os.SEEK_SET, /) -> int:
        return os.lseek(self.fileno(), offset, whence)

    def tell(self) -> int:
        return self.seek(0, os.SEEK_CUR)

    def truncate(self, size: int | None = None, /) -> int:
        size = self.tell() if size is None else size
        os.ftruncate(self.fileno(), size)
        return size

    def close(self) -> None:
        if self.closed or vars(self).get("_is_released"):
            return
        if self.closefd and self.fileno() in descriptors.table:
            vars(self)["_is_released"] = True
            descriptors.close(self.fileno(), lambda: io.FileIO.close(self))
        else:
            io.FileIO.close(self)


def _write_whole(number: int, data: Any) -> int:
    """An unbuffered text stream drops what its file does not take in one call, so this gives all."""
    done = os.write(number, data)
    with memoryview(data) as whole, whole.cast("B") as view:
        while done < len(view) and os.get_blocking(number):
            done += os.write(number, view[done:])
    return done


def _adopt(number: int) -> None:
    """Has the raw files that are open on a descriptor follow the table."""
    for known in _raws.pop(number, ()):
        if (raw := known()) is not None and not raw.closed:
            for name in "read readall readinto write seekable seek tell truncate close".split():
                setattr(raw, name, MethodType(vars(_Raw)[name], raw))


def _note(file: Any) -> None:
    raw = getattr(file, "buffer", file)
    raw = getattr(raw, "raw", raw)
    if type(raw) is io.FileIO:
        others = [known for known in _raws.get(raw.fileno(), ()) if not _is_gone(known())]
        _raws[raw.fileno()] = [*others, ref(raw)]


def _is_gone(raw: io.FileIO | None) -> bool:
    return raw is None or raw.closed


def _open(
    file: Any,
    mode: str = "r",
    buffering: int = -1,
    encoding: str | None = None,
    errors: str | None = None,
    newline: str | None = None,
    closefd: bool = True,
    opener: Any = None,
) -> IO[Any]:
    name = os.fspath(file) if isinstance(file, (str, os.PathLike)) else None
    if name in STREAMS:
        file = STREAMS[name]
        closefd = False
    opened: Any
    if isinstance(file, int) and file in descriptors.table:
        opened = _buffered(_Raw(file, mode.replace("t", ""), closefd), mode, buffering)
        if "b" not in mode:
            opened = io.TextIOWrapper(opened, encoding, errors, newline, buffering == 1)
            opened.mode = mode
    else:
        opened = _real_open(file, mode, buffering, encoding, errors, newline, closefd, opener)
        _note(opened)
    if mode.strip("rbt"):
        written.add(opened)
        if isinstance(file, (str, os.PathLike)) and opener is None:
            paths[opened.fileno()] = os.path.join(os.getcwd(), os.fsdecode(file))
    result: IO[Any] = opened
    return result


def _buffered(raw: _Raw, mode: str, buffering: int) -> Any:
    if buffering == 0:
        if "b" not in mode:
            raise ValueError("can't have unbuffered text I/O")
        return raw
    size = buffering if buffering > 1 else io.DEFAULT_BUFFER_SIZE
    if "+" in mode:
        return io.BufferedRandom(raw, size)
    return io.BufferedReader(raw, size) if "r" in mode else io.BufferedWriter(raw, size)


def open_standard_streams(*, is_buffered: bool) -> None:
    """Makes `sys.stdin`, `sys.stdout` and `sys.stderr` as the interpreter does when it starts."""
    for number, name in enumerate(("stdin", "stdout", "stderr")):
        raw = io.FileIO(number, "w" if number else "r", closefd=False)
        raw.name = f"<{name}>"
        buffer: Any = raw
        if not number:
            buffer = io.BufferedReader(raw, descriptors.PIECE)
        elif is_buffered:
            buffer = io.BufferedWriter(raw, descriptors.PIECE)
        else:
            vars(raw)["write"] = _writer_of_all(raw)
        errors = "backslashreplace" if name == "stderr" else "surrogateescape"
        by_line = name == "stderr" and is_buffered
        text = io.TextIOWrapper(buffer, "utf-8", errors, "\n", by_line, not is_buffered)
        vars(text)["mode"] = raw.mode[0]
        _raws[number] = [ref(raw)]
        vars(sys).update({name: text, f"__{name}__": text})


def _writer_of_all(raw: io.FileIO) -> Any:
    real = raw.write

    def write(data: Any) -> int:
        done = real(data)
        if type(data) is bytes and done == len(data):
            return done
        rest = bytes(data)[done:]
        return done + _write_whole(raw.fileno(), rest) if rest else done

    return write


def install() -> None:
    """Has `open` use the table."""
    replace("open", _open, io, builtins, sys.modules["_io"])
    descriptors.on_adoption.append(_adopt)
