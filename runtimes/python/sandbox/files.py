"""The files that no mount supplies: the library under /python, and the usual ones of /dev.

Packages find their data with `open`, `os.listdir` and the like, so those answer from memory here.
"""

import builtins
import errno
import io
import os
import posix
import stat
import sys
import zlib
from _weakrefset import WeakSet

from sandbox.frames import in_place_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import IO, Any, Self

ROOT = "/python"
MODIFIED = 946_684_800
"""The time that host files have too."""
PIECE = 1 << 20
"""The most that the host takes in one write."""
STREAMS = {"/dev/stdin": 0, "/dev/stdout": 1, "/dev/stderr": 2}

written: WeakSet[IO[Any]] = WeakSet()
"""The files that were opened for writing."""

_files: dict[str, tuple[int, bytes]] = {}
"""Each file's size, and its bytes, compressed."""
_folders: dict[str, list[str]] = {"/": []}
_real_open = io.open


def add(path: str, data: bytes) -> None:
    """Puts a file in the library."""
    _files[path] = len(data), zlib.compress(data, 4)
    known = False
    while not known:
        path, name = os.path.split(path)
        known = path in _folders
        _folders.setdefault(path, []).append(name)


def _inside(path: Any) -> str | None:
    """The path in its plain form, if it is in the library."""
    if not isinstance(path, (str, bytes, os.PathLike)):
        return None
    text = os.fsdecode(path)
    if not text.startswith(ROOT):
        return None
    text = os.path.normpath(text)
    return text if f"{text}/".startswith(f"{ROOT}/") else None


def _error(code: int, path: str) -> OSError:
    return OSError(code, os.strerror(code), path)


def _stat(path: str) -> os.stat_result:
    if path in _files:
        mode, size = stat.S_IFREG | 0o444, _files[path][0]
    elif path in _folders:
        mode, size = stat.S_IFDIR | 0o555, 0
    else:
        raise _error(errno.ENOENT, path)
    times = {f"st_{kind}time_ns": MODIFIED * 10**9 for kind in "amc"}
    inode = zlib.crc32(os.fsencode(path))
    return os.stat_result((mode, inode, -1, 1, 0, 0, size, MODIFIED, MODIFIED, MODIFIED), times)


def _access(path: str, mode: int) -> bool:
    return (path in _files or path in _folders) and not mode & os.W_OK


def _listdir(path: str) -> list[str]:
    if path not in _folders:
        raise _error(errno.ENOTDIR if path in _files else errno.ENOENT, path)
    return sorted(_folders[path])


class _Entry:
    """An `os.DirEntry` of the library."""

    def __init__(self, folder: str, name: str) -> None:
        self.name, self.path = name, f"{folder}/{name}"

    def __fspath__(self) -> str:
        return self.path

    def is_dir(self, *, follow_symlinks: bool = True) -> bool:
        return self.path in _folders

    def is_file(self, *, follow_symlinks: bool = True) -> bool:
        return self.path in _files

    def is_symlink(self) -> bool:
        return False

    is_junction = is_symlink

    def stat(self, *, follow_symlinks: bool = True) -> os.stat_result:
        return _stat(self.path)


class _Scan:
    """What `os.scandir` returns for a folder of the library."""

    def __init__(self, path: str) -> None:
        self._entries = iter([_Entry(path, name) for name in _listdir(path)])

    def __iter__(self) -> Iterator[_Entry]:
        return self

    def __next__(self) -> _Entry:
        return next(self._entries)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        self._entries = iter(())


class _Content(io.BytesIO):
    """A file of the library, opened."""

    mode = "rb"

    def __init__(self, path: str) -> None:
        if path not in _files:
            raise _error(errno.EISDIR if path in _folders else errno.ENOENT, path)
        super().__init__(zlib.decompress(_files[path][1]))
        self.name = path


class _Null(io.BytesIO):
    """/dev/null, opened."""

    name = os.devnull

    def write(self, data: Any) -> int:
        return memoryview(data).nbytes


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
    writing = isinstance(mode, str) and mode.strip("rbt") != ""
    name = os.fspath(file) if isinstance(file, (str, os.PathLike)) else None
    content: io.BytesIO
    if path := _inside(file):
        if writing:
            raise _error(errno.EROFS, path)
        content = _Content(path)
    elif name == os.devnull:
        content = _Null()
    else:
        if name in STREAMS:
            file, closefd = STREAMS[name], False
        opened = _real_open(file, mode, buffering, encoding, errors, newline, closefd, opener)
        if writing:
            written.add(opened)
        return opened
    return content if "b" in mode else io.TextIOWrapper(content, encoding, errors, newline)


def _divert(name: str, own: Any) -> None:
    """Has a function of `os` call `own` instead, for a path in the library."""
    real = getattr(posix, name)

    def either(path: Any = None, *args: Any, **kwargs: Any) -> Any:
        inside = _inside(path)
        return own(inside, *args) if inside else real(path, *args, **kwargs)

    diverted = in_place_of(real, either)
    for module in (posix, os):
        setattr(module, name, diverted)
    for supported in (os.supports_dir_fd, os.supports_fd, os.supports_follow_symlinks):
        if real in supported:
            supported.add(diverted)


def _write_whole(raw: Any) -> None:
    """An unbuffered text stream drops what its file does not take in one call, so this takes all."""
    real = raw.write

    def write(data: Any) -> int:
        done: int = real(data)
        if done >= PIECE:
            with memoryview(data).cast("B") as view:
                while done < len(view):
                    done += real(view[done:])
        return done

    raw.write = write


def install() -> None:
    """From now on, /python is what was added."""
    _write_whole(sys.stdout.buffer)
    _write_whole(sys.stderr.buffer)
    opener = in_place_of(_real_open, _open)
    for module in (builtins, io, sys.modules["_io"]):
        vars(module)["open"] = opener
    _divert("stat", _stat)
    _divert("lstat", _stat)
    _divert("access", _access)
    _divert("listdir", _listdir)
    _divert("scandir", _Scan)
