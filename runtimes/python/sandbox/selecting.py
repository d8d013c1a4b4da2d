"""`select`, and asyncio's loop, over pipes and processes."""

import errno
import importlib
import select
import sys
from collections.abc import Callable, Iterable
from typing import Any

from sandbox import descriptors, errors, system, turns
from sandbox.frames import frameless, replace


def _number(file: Any) -> int:
    number: int = file if isinstance(file, int) else file.fileno()
    return number


def _ready(
    readers: list[Any], writers: list[Any], seconds: float | None, woken: Callable[[], bool] | None
) -> tuple[list[Any], list[Any]]:
    """Waits until some files can be read or written. Returns those that can."""

    def streams(files: list[Any], is_writing: bool) -> list[system.Stream]:
        opened = [descriptors.find(_number(file)) for file in files]
        return [
            one.stream
            for one in opened
            if isinstance(one, descriptors.Stream) and one.is_writing == is_writing
        ]

    def can_go_on(file: Any, is_writing: bool) -> bool:
        opened = descriptors.find(_number(file))
        if not isinstance(opened, descriptors.Stream):
            return True
        sides = ([], [opened.stream]) if is_writing else ([opened.stream], [])
        return opened.is_writing == is_writing and bool(system.ready(*sides, 0))

    files = [descriptors.find(_number(file)) for file in (*readers, *writers)]
    if all(isinstance(one, descriptors.Stream) for one in files):
        turns.wait(turns.Wait(seconds, woken, streams(readers, False), streams(writers, True)))
    readable = [file for file in readers if can_go_on(file, False)]
    return readable, [file for file in writers if can_go_on(file, True)]


def _select(
    readers: Iterable[Any], writers: Iterable[Any], _: Iterable[Any], seconds: float | None = None
) -> tuple[list[Any], list[Any], list[Any]]:
    if seconds is not None and seconds < 0:
        raise ValueError("timeout must be non-negative")
    return *_ready(list(readers), list(writers), seconds, None), []


class _Poll:
    """What `select.poll` returns."""

    def __init__(self) -> None:
        self._events: dict[int, int] = {}
        self.woken: Callable[[], bool] | None = None
        """Another reason to stop waiting."""

    def register(self, file: Any, events: int = select.POLLIN | select.POLLOUT) -> None:
        self._events[_number(file)] = events

    def modify(self, file: Any, events: int) -> None:
        if _number(file) not in self._events:
            raise errors.error(errno.ENOENT)
        self.register(file, events)

    def unregister(self, file: Any) -> None:
        del self._events[_number(file)]

    @frameless
    def poll(self, milliseconds: float | None = None) -> list[tuple[int, int]]:
        seconds = None if milliseconds is None or milliseconds < 0 else milliseconds / 1000
        readers = [number for number, events in self._events.items() if events & select.POLLIN]
        writers = [number for number, events in self._events.items() if events & select.POLLOUT]
        readable, writable = _ready(readers, writers, seconds, self.woken)
        return [
            (number, select.POLLIN * (number in readable) | select.POLLOUT * (number in writable))
            for number in self._events
            if number in readable or number in writable
        ]


def install() -> None:
    """Has `select` use the table. It must come before `selectors` is imported."""
    replace("select", _select, select)
    vars(select).update(poll=_Poll, PIPE_BUF=4096)
    if selectors := sys.modules.get("selectors"):
        selectors.PollSelector._selector_cls = _Poll


def adapt_asyncio() -> None:
    """Has asyncio's loop woken by a flag, in place of a pair of sockets, and watch processes."""

    def make_self_pipe(loop: Any) -> None:
        flag = loop._wakings = []
        poll = loop._selector._selector
        real = poll.poll

        @frameless
        def poll_until_woken(milliseconds: float | None = None) -> Any:
            if milliseconds is None and not poll._events and not flag and turns.is_alone():
                raise RuntimeError("every task is waiting, and nothing is left to wake one")
            # With nothing to wait for, a pass of the loop costs no call of the host.
            events = [] if milliseconds == 0 and not poll._events else real(milliseconds)
            flag.clear()
            return events

        poll.woken = lambda: bool(flag)
        poll.poll = poll_until_woken

    vars(importlib.import_module("asyncio.unix_events"))["can_use_pidfd"] = lambda: True
    loop_type = importlib.import_module("asyncio.selector_events").BaseSelectorEventLoop
    loop_type._make_self_pipe = make_self_pipe
    loop_type._write_to_self = lambda loop: loop._wakings.append(True)
    loop_type._close_self_pipe = lambda loop: None
