"""Starting processes and waiting for them: `subprocess`, and the functions of `os` under it."""

import errno
import functools
import itertools
import json
import os
import signal
import subprocess
from collections.abc import Mapping, Sequence
from contextvars import ContextVar
from typing import Any, NoReturn

from sandbox import commands, descriptors, errors, project, system, turns
from sandbox.descriptors import File, Open, Stream
from sandbox.frames import frameless, replace
from sandbox.unsupported import FORKS, SIGNALS

PYTHON_STACK = 40 << 20
"""Enough of the native stack that CPython's own ends first, with a `RecursionError`."""
FUEL_PER_SECOND = 10_000_000_000
"""What a second of `timeout` allows a process that computes, since that does not move the clock."""
LINGERING_SECONDS = 60
"""How long this process stays for those that it has started, which would end with it."""
WNOHANG = 1
SIGNAL_OF = {"trap": signal.SIGABRT, "stack-overflow": signal.SIGSEGV}
"""The signal that would have ended a process, by its outcome. At any other limit it is SIGKILL."""

_pids = itertools.count(os.getpid() + 1)
_timeout: ContextVar[float | None] = ContextVar("timeout", default=None)
_real_run = subprocess.run


class _Relay:
    """Stands between a process and a file, which cannot be handed on as a descriptor."""

    def __init__(self, file: File, *, is_writing: bool) -> None:
        reader, writer = system.pipe()
        self.file = file
        self.is_writing = is_writing
        self.stream = writer if is_writing else reader
        self.far_end = reader if is_writing else writer
        file.users += 1
        turns.relays.append(self)

    def step(self) -> None:
        if self.is_writing:
            data = descriptors.real.read(self.file.number, descriptors.PIECE)
            try:
                system.write(self.stream, data)
            except BrokenPipeError:
                data = b""
        else:
            data = system.read(self.stream, descriptors.PIECE)
            descriptors.real.write(self.file.number, data)
        if not data:
            self.close()

    def close(self) -> None:
        turns.relays.remove(self)
        system.close(self.stream)
        self.file.release()


class _Child:
    """A process that has been started, and not yet waited for."""

    def __init__(self, process: system.Process, relays: list[_Relay], is_timed: bool) -> None:
        self.process = process
        self.relays = relays
        self.is_timed = is_timed
        self.signal: int | None = None

    def status(self, *, waits: bool) -> int | None:
        """Its wait status, if it has ended."""
        if not turns.wait(turns.Wait(None if waits else 0, None, [self.process])):
            return None
        code, outcome = system.wait(self.process)
        if outcome == "out-of-fuel" and self.is_timed and self.signal is None and not waits:
            return None  # It seems to run on, until the caller's timeout kills it.
        for relay in self.relays:
            while relay in turns.relays:
                relay.close() if relay.is_writing else relay.step()
        system.close(self.process)
        if outcome in ("ok", "error") or (outcome == "out-of-memory" and code != 124):
            return code << 8
        return self.signal or SIGNAL_OF.get(outcome, signal.SIGKILL)


_children: dict[int, _Child] = {}


def spawn(
    program: Any,
    args: Sequence[Any],
    env: Mapping[Any, Any] | None = None,
    folder: Any = None,
    numbers: Sequence[int] = (0, 1, 2),
) -> int:
    """Starts a program on three descriptors, and returns its process id."""
    given = os.environ if env is None else env
    variables = {os.fsdecode(name): os.fsdecode(value) for name, value in given.items()}
    words = [os.fsdecode(arg) for arg in args]
    if any("\0" in text for text in (*words, *variables, *variables.values())):
        raise ValueError("embedded null byte")
    if any("=" in name for name in variables):
        raise ValueError("illegal environment variable name")
    if folder is not None and not os.path.isdir(folder):
        raise errors.error(errno.ENOTDIR if os.path.exists(folder) else errno.ENOENT, folder)
    where = os.path.abspath(os.fsdecode(folder or "."))
    name, *rest = commands.resolve(os.fsdecode(program), words[1:], variables, where)
    request: dict[str, Any] = {
        "program": name,
        "args": rest,
        "env": variables | project.variables(),
        "folder": where,
    }
    if (timeout := _timeout.get()) is not None:
        request["fuel"] = min(int(max(timeout, 1) * FUEL_PER_SECOND), 1 << 62)

    relays: dict[tuple[Open, bool], _Relay] = {}
    try:
        streams = [_stream(number, place > 0, relays) for place, number in enumerate(numbers)]
        process = _start(request, streams)
    except BaseException as error:
        for relay in relays.values():
            relay.close()
        if isinstance(error, OSError):
            error.filename = program
        raise
    finally:
        for relay in relays.values():
            system.close(relay.far_end)
    pid = next(_pids)
    _children[pid] = _Child(process, list(relays.values()), timeout is not None)
    return pid


def _start(request: dict[str, Any], streams: list[system.Stream]) -> system.Process:
    if request["program"] in commands.PYTHON:
        try:
            return system.start(json.dumps(request | {"stack": PYTHON_STACK}), streams)
        except OSError as error:
            if error.errno != errno.ENOMEM:
                raise
    return system.start(json.dumps(request), streams)


def _stream(number: int, is_output: bool, relays: dict[tuple[Open, bool], _Relay]) -> Any:
    """What a new process is given for one of this one's descriptors."""
    opened = descriptors.find(number)
    if isinstance(opened, Stream):
        return opened.stream
    assert isinstance(opened, File)
    if os.path.samestat(os.fstat(number), os.stat(os.devnull)):
        return None
    if (opened, is_output) not in relays:
        relays[opened, is_output] = _Relay(opened, is_writing=not is_output)
    return relays[opened, is_output].far_end


def _waitpid(pid: int, options: int, /) -> tuple[int, int]:
    """Waits for a child process, or with -1 for any. Returns its id and its wait status."""
    if pid == -1 and _children:
        processes = [child.process for child in _children.values()]
        turns.wait(turns.Wait(0 if options & WNOHANG else None, None, processes))
        pid = list(_children)[min(system.ready(processes, [], 0), default=0)]
    if pid not in _children:
        raise errors.error(errno.ECHILD)
    status = _children[pid].status(waits=not options & WNOHANG)
    if status is None:
        return 0, 0
    del _children[pid]
    return pid, status


def _kill(pid: int, number: int, /) -> None:
    """Ends a child process, which cannot handle the signal, or signals this one."""
    if pid == os.getpid():
        if number and signal.getsignal(number) == signal.SIG_DFL:
            system.leave(128 + number)
        return signal.raise_signal(number) if number else None
    if pid not in _children:
        raise errors.error(errno.ESRCH)
    if number in (signal.SIGSTOP, signal.SIGCONT, signal.SIGUSR1, signal.SIGUSR2):
        raise OSError(errno.ENOTSUP, SIGNALS)
    if number:
        _children[pid].signal = _children[pid].signal or int(number)
        system.kill(_children[pid].process)


def _pidfd_open(pid: int, flags: int = 0) -> int:
    """A descriptor that is readable once a child process has ended."""
    if pid not in _children:
        raise errors.error(errno.ESRCH)
    return descriptors.add(Stream(_children[pid].process, is_writing=False, is_owned=False))


def _exit_code(status: int) -> int:
    """Converts a wait status to an exit code, which is negative after a signal."""
    return -(status & 0x7F) or status >> 8


def _system(command: Any) -> int:
    """Runs a command in a shell, and returns its wait status."""
    return _waitpid(spawn("sh", ["sh", "-c", command]), 0)[1]


def _exec(program: Any, args: Sequence[Any], env: Mapping[Any, Any] | None = None) -> NoReturn:
    """Runs a program, and then ends this process with its status."""
    code = _exit_code(_waitpid(spawn(program, args, env), 0)[1])
    system.leave(code if code >= 0 else 128 - code)


def _execute_child(
    popen: Any,
    args: Any,
    executable: Any,
    preexec_fn: object,
    close_fds: bool,
    pass_fds: Sequence[int],
    cwd: Any,
    env: Any,
    startupinfo: object,
    creationflags: int,
    shell: bool,
    *rest: Any,
) -> None:
    if preexec_fn not in (None, os.setsid, os.setpgrp) or pass_fds:
        raise OSError(errno.ENOTSUP, f"preexec_fn and pass_fds need a fork: {FORKS}")
    words = [args] if isinstance(args, (str, bytes, os.PathLike)) else list(args)
    if shell:
        words = [executable or "sh", "-c", *words]
    ends = rest[:6]
    given = (ends[0], ends[3], ends[5])
    numbers = [place if number == -1 else number for place, number in enumerate(given)]
    popen.pid = spawn(executable or words[0], words, env, cwd, numbers)
    popen._child_created = True
    popen._close_pipe_fds(*ends)


def _run(*args: Any, timeout: float | None = None, **kwargs: Any) -> Any:
    token = _timeout.set(timeout)
    try:
        return _real_run(*args, timeout=timeout, **kwargs)
    finally:
        _timeout.reset(token)


def finish() -> None:
    """Gives the processes that nobody has waited for the time to end."""
    if _children:
        descriptors.close_streams()
    for child in list(_children.values()):
        if turns.wait(turns.Wait(LINGERING_SECONDS, None, [child.process])):
            child.status(waits=True)


def install() -> None:
    """Has `subprocess` and `os` start processes."""
    functions: dict[str, Any] = {
        "waitpid": _waitpid,
        "wait": lambda: _waitpid(-1, 0),
        "kill": _kill,
        "killpg": _kill,
        "getpgid": lambda pid: pid,
        "setsid": lambda: None,
        "setpgrp": lambda: None,
        "pidfd_open": _pidfd_open,
        "system": _system,
        "execv": _exec,
        "execve": _exec,
        "_execvpe": _exec,
        "_exit": lambda status: system.leave(status & 0xFF),
        "waitstatus_to_exitcode": _exit_code,
        "WEXITSTATUS": lambda status: status >> 8,
        "WIFEXITED": lambda status: not status & 0x7F,
        "WIFSIGNALED": lambda status: bool(status & 0x7F),
        "WIFSTOPPED": lambda status: False,
        "WTERMSIG": lambda status: status & 0x7F,
    }
    for name, function in functions.items():
        replace(name, function, os)
    vars(os)["WNOHANG"] = WNOHANG
    private: Any = subprocess
    private._can_fork_exec = True
    for name in ("waitpid", "waitstatus_to_exitcode", "WIFSTOPPED", "WNOHANG"):
        setattr(private._del_safe, name, getattr(os, name))
    private.Popen._execute_child = frameless(_execute_child)
    private.run = functools.wraps(_real_run)(frameless(_run))
