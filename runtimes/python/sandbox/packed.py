"""The default build's standard library, which is in memory under /python.

Modules find their data with `open`, `os.listdir` and the like, so those answer from memory here.
"""

import builtins
import errno
import io
import os
import posix
import stat
import sys
import zlib

from sandbox.frames import replace

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import IO, Any, Self

ROOT = "/python"
MODIFIED = 946_684_800
"""The time that host files have too."""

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


def _access(path: str, mode: int = os.F_OK) -> bool:
    return (path in _files or path in _folders) and not mode & os.W_OK


def _listdir(path: str) -> list[str]:
    if path not in _folders:
        raise _error(errno.ENOTDIR if path in _files else errno.ENOENT, path)
    return sorted(_folders[path])


class _Entry:
    """An `os.DirEntry` of the library."""

    def __init__(self, folder: str, name: str) -> None:
        self.name = name
        self.path = f"{folder}/{name}"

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
    path = _inside(file)
    if path is None:
        return _real_open(file, mode, buffering, encoding, errors, newline, closefd, opener)
    if mode.strip("rbt"):
        raise _error(errno.EROFS, path)
    content = _Content(path)
    return content if "b" in mode else io.TextIOWrapper(content, encoding, errors, newline)


def _divert(name: str, own: Any) -> None:
    """Has a function of `os` call `own` instead, for a path in the library."""
    real = getattr(posix, name)

    def either(path: Any = None, *args: Any, **kwargs: Any) -> Any:
        inside = _inside(path)
        return own(inside, *args) if inside else real(path, *args, **kwargs)

    replace(name, either, posix, os)


def install() -> None:
    """From now on, /python is what was added."""
    replace("open", _open, io, builtins, sys.modules["_io"])
    _divert("stat", _stat)
    _divert("lstat", _stat)
    _divert("access", _access)
    _divert("listdir", _listdir)
    _divert("scandir", _Scan)
