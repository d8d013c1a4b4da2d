"""Changes to the modules that expect more of the system than WASI has."""

import errno
import gc
import importlib
import os
import sys
import time
from typing import Any

from sandbox import errors, frames, library, unsupported
from sandbox.unsupported import FORKS, NAMED_PIPES, NATIVE, SIGNALS, SOCKETS, USERS, explain_absence

PARTS = """
    errors locks sizes stand_ins descriptors files selecting threads modes commands
    empty_path children pools
"""
"""This package's modules that have an `install`. Each is imported once those before it are in."""


def install() -> None:
    """Adapts the library. It must come before any other module takes names from it."""
    for name in PARTS.split():
        importlib.import_module(f"sandbox.{name}").install()
    sys.meta_path.append(unsupported.LastFinder)
    _adapt_os()
    importlib.import_module("sandbox.selecting").adapt_asyncio()
    _refuse("concurrent.futures.process", "ProcessPoolExecutor", FORKS, "__init__")
    _refuse("multiprocessing.context", "BaseContext", FORKS, "Manager Pipe Pool Queue SimpleQueue")
    _refuse("multiprocessing.process", "BaseProcess", FORKS, "start")
    _refuse("socket", "", SOCKETS, "getaddrinfo gethostbyaddr gethostbyname gethostbyname_ex")
    _refuse("socket", "socket", SOCKETS, "__init__")
    # With no ssl, it would say that https is an unknown type of URL.
    _refuse("urllib.request", "HTTPHandler", SOCKETS, "https_open")
    explain_absence(importlib.import_module("hashlib"), {NATIVE: "pbkdf2_hmac scrypt"})
    explain_absence(importlib.import_module("signal"), {SIGNALS: "alarm pause setitimer"})
    # It would look for programs that list network cards.
    vars(importlib.import_module("uuid"))["_GETTERS"] = []
    library.on_restore["logging"] = lambda logging: setattr(logging, "_startTime", time.time_ns())


def before_snapshot() -> None:
    """Leaves no trace of this package, or of the build."""
    for name in list(sys.modules):
        if name.partition(".")[0] == "sandbox":
            del sys.modules[name]
    gc.collect()
    frames.hide()
    # A collection in a call then reads and writes only that call's own objects.
    gc.freeze()


def _adapt_os() -> None:
    # The module behind `os.path.exists` holds the `os` that the interpreter started with.
    vars(importlib.import_module("genericpath"))["os"] = os
    absent = {
        FORKS: "fork forkpty posix_spawn spawnl spawnv",
        NAMED_PIPES: "mkfifo",
        USERS: "setegid seteuid setgid setuid",
    }
    explain_absence(os, absent)
    # Every file has user and group 0.
    for name in ("getegid", "geteuid", "getgid", "getuid"):
        frames.replace(name, lambda: 0, os)
    frames.replace("getlogin", lambda: "root", os)
    frames.replace("getppid", lambda: 1, os)
    frames.replace("get_terminal_size", _no_terminal, os)
    # The C library counts processor time from a reading of the clock at install.
    vars(time).update(process_time=time.monotonic, process_time_ns=time.monotonic_ns)
    os.times = lambda: os.times_result((time.monotonic(), 0.0, 0.0, 0.0, time.monotonic()))


def _refuse(module: str, part: str, reason: str, names: str) -> None:
    owner: Any = importlib.import_module(module)
    for name in names.split():
        setattr(getattr(owner, part) if part else owner, name, unsupported.refusing(reason))


def _no_terminal(descriptor: int = 1, /) -> os.terminal_size:
    raise errors.error(errno.ENOTTY)
