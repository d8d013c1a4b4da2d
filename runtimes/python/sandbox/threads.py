"""`threading` and thread pools, on the turns that `turns` gives."""

import _asyncio
import _thread
import concurrent.futures.thread
import contextvars
import itertools
import logging
import math
import queue
import sys
import threading
import time
import weakref
from collections.abc import Callable
from typing import Any

from sandbox import locks, turns
from sandbox.frames import frameless, replace

POLLS = 100
"""After so many calls of `is_alive` the caller is taken to be polling, and waits a little."""
POLL_SECONDS = 0.001

_private: Any = threading
_idents = itertools.count(_thread.get_ident() + 1)
_swap_task = vars(_asyncio)["_swap_current_task"]
_real_sleep = time.sleep
_stack_size = [0]


class _Thread(turns.Strand):
    """A `threading.Thread` that has been started."""

    def __init__(self, thread: Any) -> None:
        self.thread = thread
        self.name = thread.name
        self.ident = next(_idents)
        self.is_daemon = thread.daemon
        self.is_done = False
        self.polls = 0
        self.context = getattr(thread, "_context", None) or contextvars.Context()
        self.started = time.monotonic()
        thread._strand = self
        thread._ident = self.ident
        thread._started.set()
        _private._active[self.ident] = thread
        turns.pending.append(self)

    def starts(self) -> float:
        # These two begin with a long wait, during which they would hold up all below them.
        thread = self.thread
        if type(thread).run is threading.Timer.run and thread.interval is not None:
            return 0.0 if thread.finished.is_set() else self.started + float(thread.interval)
        if type(thread).__module__ == "tqdm._monitor":
            return 0.0 if thread.was_killed.is_set() else math.inf
        return 0.0

    def run(self, below: turns.Strand) -> None:
        loop = _asyncio._get_running_loop()
        task = loop and _swap_task(loop, None)
        trace = sys.gettrace()
        profile = sys.getprofile()
        _asyncio._set_running_loop(None)
        sys.settrace(threading.gettrace())
        sys.setprofile(threading.getprofile())
        try:
            locks.show_locals(self.ident)
            self.context.run(self.work)
        except turns.Frozen:
            raise
        except BaseException as error:
            while error.__traceback__ and error.__traceback__.tb_frame.f_globals is globals():
                error.__traceback__ = error.__traceback__.tb_next
            self.thread._invoke_excepthook(self.thread)
            self.end()
        finally:
            sys.setprofile(profile)
            sys.settrace(trace)
            locks.show_locals(below.ident)
            _asyncio._set_running_loop(loop)
            if task:
                _swap_task(loop, task)

    def work(self) -> None:
        if type(self.thread).run is threading.Timer.run:
            self.thread.interval = 0
        self.thread.run()
        self.end()

    def end(self) -> None:
        self.is_done = True
        del _private._active[self.ident]
        locks.forget_locals(self.ident)


class _Worker(_Thread):
    """A thread of a pool. It leaves the stack after each task, so the others can go on between."""

    def __init__(self, pool: Any) -> None:
        self.pool = weakref.ref(pool)
        self.tasks = pool._work_queue
        self.runner = pool._create_worker_context()
        self.is_prepared = False
        name = f"{pool._thread_name_prefix}_{len(pool._threads)}"
        super().__init__(threading.Thread(name=name, daemon=False))
        pool._threads.add(self.thread)
        # Once nobody can give it more work, it ends.
        weakref.finalize(pool, self.tasks.put, None).atexit = False

    def starts(self) -> float:
        return math.inf if self.tasks.empty() else 0.0

    def work(self) -> None:
        if not self.is_prepared:
            self.is_prepared = True
            try:
                self.runner.initialize()
            except turns.Frozen:
                raise
            except BaseException:
                logger = logging.getLogger("concurrent.futures")
                logger.critical("Exception in initializer:", exc_info=True)
                if pool := self.pool():
                    pool._initializer_failed()
                return self.end()
        task = self.tasks.get_nowait()
        if task is None:
            self.tasks.put(None)
            return self.end()
        task.run(self.runner)
        turns.pending.append(self)


def _add_worker(pool: Any) -> None:
    idle = sum(thread._strand in turns.pending for thread in pool._threads)
    if len(pool._threads) < pool._max_workers and idle < pool._work_queue.qsize():
        _Worker(pool)


def _start(thread: Any) -> None:
    if not thread._initialized:
        raise RuntimeError("thread.__init__() not called")
    if thread._started.is_set():
        raise RuntimeError("threads can only be started once")
    _Thread(thread)


def _join(thread: Any, timeout: float | None = None) -> None:
    if not thread._started.is_set():
        raise RuntimeError("cannot join thread before it is started")
    if thread is threading.current_thread():
        raise RuntimeError("cannot join current thread")
    seconds = None if timeout is None else max(timeout, 0)
    turns.wait(turns.Wait(seconds, lambda: _has_ended(thread)))


def _has_ended(thread: Any) -> bool:
    return bool(thread._strand.is_done if "_strand" in vars(thread) else _private._SHUTTING_DOWN)


def _is_alive(thread: Any) -> bool:
    if strand := vars(thread).get("_strand"):
        strand.polls += 1
        if strand.polls > POLLS and not strand.is_done:
            _sleep(POLL_SECONDS)
    return bool(thread._started.is_set()) and not _has_ended(thread)


def _sleep(seconds: float, /) -> None:
    if turns.is_alone() or seconds < 0:
        _real_sleep(seconds)
    else:
        turns.wait(turns.Wait(seconds))


def _start_new_thread(
    function: Callable[..., object], args: tuple[Any, ...], kwargs: dict[str, Any] | None = None
) -> int:
    return _Thread(threading.Thread(None, function, None, args, kwargs, daemon=True)).ident


def _set_stack_size(size: int = 0, /) -> int:
    """Every thread has the main one's stack, which is deep."""
    _stack_size.append(size)
    return _stack_size.pop(0)


def finish() -> None:
    """Waits for the threads that are no daemons, as the interpreter does at its end."""

    def is_wanted(strand: turns.Strand) -> bool:
        is_idle = isinstance(strand, _Worker) and strand in turns.pending and strand.tasks.empty()
        return not strand.is_daemon and not is_idle

    _private._SHUTTING_DOWN = True
    if turns.pending:
        turns.wait(turns.Wait(None, lambda: not any(map(is_wanted, turns.pending))))
    for strand in filter(is_wanted, turns.frozen):
        raise turns.stalled(strand)


def install() -> None:
    """Has `threading`, `queue` and `concurrent.futures` use these threads."""
    turns.running[0].ident = _thread.get_ident()
    vars(threading)["get_ident"] = lambda: turns.running[-1].ident
    replace("stack_size", _set_stack_size, threading, _thread)
    replace("start_new_thread", _start_new_thread, _thread)
    replace("sleep", _sleep, time)
    thread: Any = threading.Thread
    thread.start = frameless(_start)
    thread.join = frameless(_join)
    thread.is_alive = frameless(_is_alive)
    vars(queue)["SimpleQueue"] = vars(queue)["_PySimpleQueue"]
    pool: Any = concurrent.futures.thread.ThreadPoolExecutor
    pool._adjust_thread_count = _add_worker
