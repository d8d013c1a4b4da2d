"""An empty path names nothing. The C library would take it for the working folder."""

import builtins
import errno
import io
import os
import sys
from typing import Any

from sandbox.errors import error
from sandbox.frames import replace

FUNCTIONS = "chdir chmod listdir lstat mkdir open readlink remove rmdir scandir stat unlink utime"
"""The functions of `os` whose first argument is a path."""


def _is_empty(args: tuple[Any, ...]) -> bool:
    return bool(args) and isinstance(args[0], (str, bytes)) and not args[0]


def _refuse_in(name: str, *modules: Any) -> None:
    real = getattr(modules[0], name)

    def checked(*args: Any, **kwargs: Any) -> Any:
        if _is_empty(args):
            raise error(errno.ENOENT, args[0])
        return real(*args, **kwargs)

    replace(name, checked, *modules)


def install() -> None:
    """Has `open` and `os` find nothing at an empty path."""
    for name in FUNCTIONS.split():
        _refuse_in(name, os)
    _refuse_in("open", io, builtins, sys.modules["_io"])
    access = os.access
    replace("access", lambda *args, **kwargs: not _is_empty(args) and access(*args, **kwargs), os)
