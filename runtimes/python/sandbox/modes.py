"""Permissions, of which the host keeps only a file's executable bit.

The code runs as root, whom the other bits do not bind. Those that it sets are remembered by this
process, so that `stat` shows them.
"""

import errno
import genericpath
import os
import shutil
import stat
from typing import Any

from sandbox import errors, files, library, system
from sandbox.frames import frameless, replace
from sandbox.unsupported import USERS

EXECUTABLE = 0o111

_chosen: dict[tuple[int, int], int] = {}
"""The permissions that were set, by device and inode."""
_mask = [0o022]
_real: Any = type(os)("os")


def _is_executable(path: str) -> bool:
    try:
        return path.startswith(f"{library.SCRIPTS}/") or system.is_executable(path)
    except OSError:
        return False


def _path_of(path: Any, dir_fd: int | None, found: os.stat_result) -> str | None:
    """The absolute path of a file that has been found, if it can be known."""
    if isinstance(path, int):
        known = files.paths.get(path)
        try:
            return known if known and os.path.samestat(_real.stat(known), found) else None
        except OSError:
            return None
    name = os.fsdecode(path)
    if name.startswith("/"):
        return name
    return None if dir_fd is not None else f"{os.getcwd().rstrip('/')}/{name}"


def _with_mode(found: os.stat_result, path: Any, dir_fd: int | None = None) -> os.stat_result:
    if stat.S_IMODE(found.st_mode):
        return found
    is_file = stat.S_ISREG(found.st_mode)
    mode = _chosen.get((found.st_dev, found.st_ino), 0o644 if is_file else 0o755)
    if is_file and (whole := _path_of(path, dir_fd, found)):
        if not _is_executable(whole):
            mode &= ~EXECUTABLE
        elif not mode & EXECUTABLE:
            mode |= EXECUTABLE
    reduced: Any = found.__reduce__()
    fields, named = reduced[1]
    return os.stat_result((found.st_mode | mode, *fields[1:]), named)


def _stat(path: Any, *, dir_fd: int | None = None, follow_symlinks: bool = True) -> os.stat_result:
    if isinstance(path, int):
        return _fstat(path)
    return _with_mode(
        _real.stat(path, dir_fd=dir_fd, follow_symlinks=follow_symlinks), path, dir_fd
    )


def _fstat(fd: int) -> os.stat_result:
    return _with_mode(_real.fstat(fd), fd)


def _chmod(
    path: Any, mode: int, *, dir_fd: int | None = None, follow_symlinks: bool = True
) -> None:
    found = _stat(path, dir_fd=dir_fd, follow_symlinks=follow_symlinks)
    if stat.S_ISREG(found.st_mode) and bool(mode & EXECUTABLE) != bool(found.st_mode & EXECUTABLE):
        whole = _path_of(path, dir_fd, found)
        if whole is None:
            raise errors.error(errno.ENOTSUP, path)
        system.set_executable(whole, bool(mode & EXECUTABLE))
    _chosen[found.st_dev, found.st_ino] = stat.S_IMODE(mode)


def _open(path: Any, flags: int, mode: int | None = None, *, dir_fd: int | None = None) -> int:
    is_new = mode is not None and flags & os.O_CREAT and not _real.access(path, 0, dir_fd=dir_fd)
    number: int = _real.open(path, flags, dir_fd=dir_fd)
    if dir_fd is None and flags & (os.O_WRONLY | os.O_CREAT):
        files.paths[number] = os.path.join(os.getcwd(), os.fsdecode(path))
    if is_new and mode is not None:
        _chmod(number, mode & ~_mask[0] & ~(0 if dir_fd is None else EXECUTABLE))
    return number


def _mkdir(path: Any, mode: int = 0o777, *, dir_fd: int | None = None) -> None:
    _real.mkdir(path, dir_fd=dir_fd)
    if mode & ~_mask[0] != 0o755:
        _chmod(path, mode & ~_mask[0], dir_fd=dir_fd)


def _access(path: Any, mode: int, **options: Any) -> bool:
    if not _real.access(path, mode, **options):
        return False
    return not mode & os.X_OK or bool(
        _stat(path, dir_fd=options.get("dir_fd")).st_mode & EXECUTABLE
    )


def _chown(path: Any, uid: int, gid: int, **options: Any) -> None:
    """Changes a file's owner, who can only be root."""
    _stat(path, **options)
    if uid not in (0, -1) or gid not in (0, -1):
        raise PermissionError(errno.EPERM, USERS, path)


def _umask(mask: int, /) -> int:
    """Sets the mask of new files' permissions, and returns the last."""
    _mask.append(mask & 0o777)
    return _mask.pop(0)


def install() -> None:
    """Has `os` show and set permissions."""
    vars(_real).update(vars(os))
    # `os.path` never asks for permissions, and so need not put every file's bit in the record.
    vars(genericpath)["os"] = _real
    replace("stat", _stat, os)
    replace(
        "lstat", lambda path, *, dir_fd=None: _stat(path, dir_fd=dir_fd, follow_symlinks=False), os
    )
    replace("fstat", _fstat, os)
    replace("chmod", _chmod, os)
    replace("fchmod", _chmod, os)
    replace("chown", _chown, os)
    replace("lchown", lambda *args: _chown(*args, follow_symlinks=False), os)
    replace("open", _open, os)
    replace("mkdir", _mkdir, os)
    replace("access", _access, os)
    replace("umask", _umask, os)
    # An entry of `os.scandir` has a `stat` of its own, with no permissions.
    copystat = shutil.copystat
    shutil.copystat = frameless(
        lambda src, dst, **options: copystat(os.fspath(src), dst, **options)
    )
