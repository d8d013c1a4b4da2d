"""Linux's error numbers and messages, in the place of WASI's.

The C library goes on using WASI's. The patch translates one as it becomes an `OSError`.
"""

import errno
import gc
import operator
import os
import posix

from sandbox import door
from sandbox.frames import replace

TABLE = f"{os.path.dirname(__file__)}/errors.txt"
"""Each line has a number, its names, a colon and its message."""
WASI_NUMBERS = 256

_messages = {0: "Success"}
_from_wasi = [(number, f"Unknown error {number}") for number in range(WASI_NUMBERS)]


def error(code: int, *path: object) -> OSError:
    """The exception for an error number."""
    return OSError(code, _message(code), *path)


def from_wasi(code: int) -> OSError:
    """The exception for one of WASI's numbers."""
    return OSError(*_from_wasi[code])


def _message(code: int, /) -> str:
    return _messages.get(operator.index(code)) or f"Unknown error {code}"


def install() -> None:
    """Renumbers `errno`. It must come before any other module takes a number from it."""
    wasi = {name: number for name, number in vars(errno).items() if name.startswith("E")}
    # CPython makes this another name for EPIPE where the system lacks it.
    wasi.pop("ESHUTDOWN", None)
    names: dict[int, str] = {}
    with open(TABLE, encoding="utf-8") as table:
        for line in table:
            head, _, message = line.rstrip().partition(": ")
            number, *own_names = head.split()
            _messages[int(number)] = message
            names[int(number)] = own_names[0]
            vars(errno).update(dict.fromkeys(own_names, int(number)))
    vars(errno)["errorcode"] = names
    # WASI's one error that Linux lacks is for a path that leads out of a mount.
    vars(errno).pop("ENOTCAPABLE", None)
    for name, code in wasi.items():
        linux = getattr(errno, name, errno.EACCES)
        _from_wasi[code] = linux, _messages[linux]
    _from_wasi[0] = 0, "Error"

    _renumber_classes(wasi["ENOENT"])
    door.set_variable(door.Variable.ERRORS, door.held(_from_wasi))
    replace("strerror", _message, posix, os)


def _renumber_classes(wasi_no_entry: int) -> None:
    """Edits the interpreter's own dictionary, by which `OSError(number, ...)` chooses a subclass."""
    # The search would pass over it, if the interpreter has frozen its own objects.
    gc.unfreeze()
    [classes] = (
        holder
        for holder in gc.get_referrers(FileNotFoundError)
        if type(holder) is dict and holder.get(wasi_no_entry) is FileNotFoundError
    )
    renumbered = {_from_wasi[code][0]: subclass for code, subclass in classes.items()}
    classes.clear()
    classes.update({**renumbered, errno.ESHUTDOWN: BrokenPipeError})
