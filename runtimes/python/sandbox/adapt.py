"""Changes to modules that expect more of the system than WASI has, or to be imported just now."""

import errno
import os
import sys
import time

from sandbox.frames import frameless
from sandbox.unsupported import (
    DUPLICATES,
    NATIVE,
    PROCESSES,
    SIGNALS,
    SOCKETS,
    THREADS,
    USERS,
    LastFinder,
    explain_absence,
    refusing,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def built_in_modules() -> None:
    """Adapts the modules that are part of the interpreter, before others take names from them."""
    sys.meta_path.append(LastFinder)
    _refuse(sys.modules["_thread"], THREADS, "stack_size start_joinable_thread start_new_thread")
    _refuse(os, PROCESSES, "execv execve system")
    _refuse(os, DUPLICATES, "dup dup2")
    absent = {
        PROCESSES: "fork forkpty getppid kill killpg pipe posix_spawn spawnl spawnv wait waitpid",
        USERS: "chown getegid geteuid getlogin",
    }
    explain_absence(os, absent)
    # Every file has user and group 0, and no mode for a mask to change.
    vars(os).update(getuid=lambda: 0, getgid=lambda: 0, umask=lambda mask, /: 0)
    os.get_terminal_size = frameless(_no_terminal)
    # The C library counts processor time from a reading of the clock at install.
    vars(time).update(process_time=time.monotonic, process_time_ns=time.monotonic_ns)
    os.times = lambda: os.times_result((time.monotonic(), 0.0, 0.0, 0.0, time.monotonic()))


def after_import(name: str, module: Any) -> None:
    """Adapts a module of the library that has just been run."""
    match name:
        case "asyncio.selector_events":
            _loop_without_sockets(module)
        case "concurrent.futures.process":
            _refuse(module.ProcessPoolExecutor, PROCESSES, "__init__")
        case "hashlib":
            explain_absence(module, {NATIVE: "pbkdf2_hmac scrypt"})
        case "multiprocessing.context":
            _refuse(module.BaseContext, PROCESSES, "Manager Pipe Pool Queue SimpleQueue")
        case "multiprocessing.process":
            _refuse(module.BaseProcess, PROCESSES, "start")
        case "signal":
            explain_absence(module, {SIGNALS: "alarm pause setitimer"})
        case "socket":
            _refuse(module, SOCKETS, "getaddrinfo gethostbyaddr gethostbyname gethostbyname_ex")
            _refuse(module.socket, SOCKETS, "__init__")
        case "subprocess":
            _refuse(module.Popen, PROCESSES, "__init__")
        case "urllib.request":
            # With no ssl, it would say that https is an unknown type of URL.
            _refuse(module.HTTPHandler, SOCKETS, "https_open")


def after_waiting(name: str, module: Any) -> None:
    """Renews what a module took from the clock or the random stream at install."""
    match name:
        case "logging":
            module._startTime = time.time_ns()
        case "sympy.core.random":
            module.seed()


def _refuse(owner: object, reason: str, names: str) -> None:
    for name in names.split():
        setattr(owner, name, refusing(reason))


def _no_terminal(descriptor: int = 1, /) -> os.terminal_size:
    raise OSError(errno.ENOTTY, os.strerror(errno.ENOTTY))


def _loop_without_sockets(module: Any) -> None:
    """With no threads, signals or sockets, only a timer can wake asyncio's loop."""

    @frameless
    def select(timeout: float | None) -> list[object]:
        if timeout is None:
            raise RuntimeError("every task is waiting, and nothing is left to wake one")
        if timeout > 0:
            time.sleep(timeout)
        return []

    def make_self_pipe(loop: Any) -> None:
        loop._selector.select = select

    loop = module.BaseSelectorEventLoop
    loop._make_self_pipe = make_self_pipe
    loop._close_self_pipe = loop._write_to_self = lambda loop: None
