"""`multiprocessing.pool.ThreadPool`, on an executor. Its own handlers are threads that take turns."""

import multiprocessing.pool
import queue
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace
from typing import Any

_private: Any = multiprocessing.pool


class _Tasks:
    """Takes the place of the pool's queue of tasks."""

    def __init__(self, executor: ThreadPoolExecutor, jobs: dict[int, Any]) -> None:
        self.executor = executor
        self.jobs = jobs

    def put(self, batch: tuple[Iterable[Any], Callable[[int], object] | None]) -> None:
        self.executor.submit(self._run, *batch)

    def _run(self, tasks: Iterable[Any], set_length: Callable[[int], object] | None) -> None:
        count = 0
        for job, place, function, args, kwargs in tasks:
            count += 1
            try:
                result = True, function(*args, **kwargs)
            except Exception as error:
                result = False, error
            if job in self.jobs:
                self.jobs[job]._set(place, result)
        if set_length:
            set_length(count)


def _init(
    pool: Any, processes: int | None = None, initializer: Any = None, initargs: Any = ()
) -> None:
    pool._state = _private.INIT
    executor = ThreadPoolExecutor(processes, initializer=initializer, initargs=initargs)
    pool._processes = processes or 1
    pool._pool = [None] * pool._processes
    pool._change_notifier = queue.SimpleQueue()
    pool._cache = {}
    pool._taskqueue = _Tasks(executor, pool._cache)
    pool._terminate = lambda: executor.shutdown(wait=False, cancel_futures=True)
    pool._worker_handler = SimpleNamespace()
    pool._state = _private.RUN


def _join(pool: Any) -> None:
    if pool._state == _private.RUN:
        raise ValueError("Pool is still running")
    pool._taskqueue.executor.shutdown()


def install() -> None:
    """Has the pool use an executor."""
    _private.ThreadPool.__init__ = _init
    _private.ThreadPool.join = _join
