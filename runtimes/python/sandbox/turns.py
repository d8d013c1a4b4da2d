"""Waiting, and whose turn it is meanwhile.

WebAssembly cannot switch stacks. So a thread runs when another first waits, on top of that one's
stack, and the one below cannot go on before it has ended. If it must, the upper one is frozen: its
frames are dropped, with none of their handlers run. That is an error only once it is needed again.
"""

import math
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from types import FrameType
from typing import NoReturn, Protocol

from sandbox import system
from sandbox.frames import FILENAME
from sandbox.unsupported import THREADS

GRACE = 0.05
"""For how many seconds a thread may be kept from a timeout by one that runs on top of it."""
MAX_HELD_SLEEPS = 10_000
"""How often a thread may sleep while one below it could go on."""
MAX_HELD_SECONDS = 3600.0
"""How long a thread may wait for a pipe or a process while there is one below it."""
POLLING_SLEEPS = 100
"""After so many sleeps a thread is taken to be polling, and lets later ones start."""
MONITOR = 4
"""The `sys.monitoring` tool that freezes a thread. No known one has that number."""


class Relay(Protocol):
    """Copies between a process's pipe and a file, whenever this process waits."""

    stream: system.Stream
    is_writing: bool

    def step(self) -> None: ...


class Wait:
    """What a thread waits for: a condition, some streams or, with neither, only the time."""

    def __init__(
        self,
        seconds: float | None,
        condition: Callable[[], object] | None = None,
        readers: Sequence[system.Stream] = (),
        writers: Sequence[system.Stream] = (),
    ) -> None:
        self.deadline = math.inf if seconds is None else time.monotonic() + seconds
        self.condition = condition
        self.readers = readers
        self.writers = writers
        self.has_streams = bool(readers or writers)
        self.is_sleep = condition is None and not self.has_streams

    def is_met(self) -> bool:
        if self.condition is not None and self.condition():
            return True
        return self.has_streams and bool(system.ready(self.readers, self.writers, 0))

    def ends(self, now: float) -> float:
        """When the thread could go on."""
        return now if self.is_met() else self.deadline


class Strand:
    """A thread, as this module sees it."""

    name = "MainThread"
    ident = 0
    is_daemon = False
    wait: Wait | None = None
    sleeps = 0
    held_sleeps = 0

    def starts(self) -> float:
        """The time from which it can run."""
        return 0.0

    def run(self, below: Strand) -> None:
        """Does its work, on top of another."""


class Frozen(BaseException):
    """Drops the frames of a thread that is frozen."""


running = [Strand()]
"""The threads on the stack, the main one first."""
pending: list[Strand] = []
"""The threads that have yet to run, in the order in which they will."""
frozen: list[Strand] = []
relays: list[Relay] = []
_dropped: list[FrameType] = []
"""The frames of the thread that is being frozen."""


def is_alone() -> bool:
    """Whether nothing else could happen in this process while it waits."""
    return not (pending or relays or frozen or len(running) > 1)


def wait(wanted: Wait) -> bool:
    """Lets the others go on until something is met. Returns false if its time was up first."""
    me = running[-1]
    me.wait = wanted
    me.sleeps += wanted.is_sleep
    starts_others = not wanted.is_sleep or len(running) == 1 or me.sleeps > POLLING_SLEEPS
    limit = None
    while not wanted.is_met():
        now = time.monotonic()
        later = pending if starts_others else []
        if limit is None:
            limit = _limit(me, wanted, now)
        if startable := next((one for one in later if one.starts() <= now), None):
            _run(startable)
            limit = None
            continue
        needed = [(one.wait.ends(now), one) for one in frozen if one.wait]
        if stuck := next((one for ends, one in needed if ends <= now), None):
            _give_up(stalled(stuck))
        if wanted.deadline <= now:
            return False
        times = [wanted.deadline, *(one.starts() for one in later), *(end for end, _ in needed)]
        if min(times) == math.inf and not wanted.has_streams:
            _give_up(RuntimeError("every thread is waiting, and nothing is left to wake one"))
        if limit <= now:
            _freeze()
        _block(wanted, min(limit, *times) - now)
    return True


def stalled(strand: Strand) -> RuntimeError:
    """The error for a frozen thread that is needed."""
    return RuntimeError(
        f"{THREADS}: {strand.name} had to stop for another, and cannot go on. A thread runs from "
        "start to end when another first waits, so give it all its work before that"
    )


def _limit(me: Strand, wanted: Wait, now: float) -> float:
    """The time at which the top thread must make way for one below it."""
    limit = math.inf
    is_holding = False
    for below in running[:-1]:
        theirs = below.wait
        assert theirs is not None
        is_met = theirs.is_met()
        ends = now if is_met else max(now, theirs.deadline)
        is_holding = is_holding or ends < wanted.deadline
        has_timeout = not is_met and not theirs.is_sleep
        may_need_them = not wanted.is_sleep and not wanted.has_streams
        if has_timeout or may_need_them or (me.is_daemon and theirs.is_sleep):
            limit = min(limit, (now if is_met else theirs.deadline) + GRACE)
        if wanted.has_streams:
            limit = min(limit, now + MAX_HELD_SECONDS)
    me.held_sleeps += is_holding and wanted.deadline < math.inf
    return now if me.held_sleeps > MAX_HELD_SLEEPS else limit


def _block(wanted: Wait, seconds: float) -> None:
    """Waits for the host, and serves the relays."""
    reading = [relay for relay in relays if not relay.is_writing]
    writing = [relay for relay in relays if relay.is_writing]
    readers = [*(relay.stream for relay in reading), *wanted.readers]
    writers = [*(relay.stream for relay in writing), *wanted.writers]
    owners = [*reading, *(None for _ in wanted.readers), *writing]
    for place in system.ready(readers, writers, None if seconds == math.inf else seconds):
        if place < len(owners) and (relay := owners[place]):
            relay.step()


def _give_up(error: RuntimeError) -> NoReturn:
    """Only the main thread raises, since another's error would leave the status at 0."""
    if len(running) > 1:
        _freeze()
    raise error


def _run(strand: Strand) -> None:
    pending.remove(strand)
    running.append(strand)
    try:
        next(_apart(strand, running[-2]))
    except Frozen:
        frozen.append(strand)
        for frame in _dropped:
            sys.monitoring.set_local_events(MONITOR, frame.f_code, 0)
        _dropped.clear()
        sys.monitoring.free_tool_id(MONITOR)
    finally:
        running.pop()


def _apart(strand: Strand, below: Strand) -> Iterator[None]:
    """Runs a thread in a generator, which keeps its own record of the exception being handled."""
    strand.run(below)
    yield


def _freeze() -> NoReturn:
    """Leaves the top thread. Each of its frames raises again at any line that it would run."""

    def at_line(*_: object) -> None:
        if sys._getframe(1) in _dropped:
            raise Frozen

    sys.monitoring.use_tool_id(MONITOR, "threads")
    sys.monitoring.register_callback(MONITOR, sys.monitoring.events.LINE, at_line)
    frame: FrameType | None = sys._getframe()
    while frame is not None and frame.f_code is not _apart.__code__:
        if frame.f_code.co_filename != FILENAME:
            _dropped.append(frame)
            sys.monitoring.set_local_events(MONITOR, frame.f_code, sys.monitoring.events.LINE)
        frame = frame.f_back
    raise Frozen
