"""Waiting for native work, so that Ctrl-C or a cancelled task stops it."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

from fumehood._native import Stop

T = TypeVar("T")


def _start(work: Callable[[], T]) -> "Future[T]":
    future: Future[T] = Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as error:  # noqa: BLE001
            future.set_exception(error)

    threading.Thread(target=run, name="fumehood").start()
    return future


def interruptible(work: Callable[[Stop], T]) -> T:
    """Does work on another thread, since only this one may be able to take a signal."""
    stop = Stop()
    future = _start(lambda: work(stop))
    try:
        return future.result()
    finally:
        stop.set()
        future.exception()


async def in_thread(work: Callable[[], T], cancel: Callable[[], None]) -> T:
    """Does work in the loop's executor, and calls `cancel` if the task is cancelled."""
    try:
        return await asyncio.to_thread(work)
    except asyncio.CancelledError:
        cancel()
        raise


async def cancellable(work: Callable[[Stop], T]) -> T:
    stop = Stop()
    return await in_thread(lambda: work(stop), stop.set)
