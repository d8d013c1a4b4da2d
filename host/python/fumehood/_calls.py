"""Calls on their way to the runtime."""

import asyncio
import base64
import json
import os
import time
from collections.abc import AsyncIterable, AsyncIterator, Iterable, Iterator, Mapping
from typing import Any, TypeAlias

from fumehood import _native
from fumehood._errors import CallError
from fumehood._result import Result

Call: TypeAlias = Mapping[str, Any]
Path: TypeAlias = str | os.PathLike[str]

LINGER = 0.1
"""How long a result may wait, in seconds, while more calls are being made."""


def _plain(value: object) -> object:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, Mapping):
        return dict(value)
    # NumPy's scalars and arrays.
    if not isinstance(value, memoryview) and callable(tolist := getattr(value, "tolist", None)):
        return tolist()
    raise TypeError(f"{type(value).__name__} has no form in JSON")


_encode = json.JSONEncoder(
    ensure_ascii=False, allow_nan=False, separators=(",", ":"), default=_plain
).encode


def _content(value: object) -> object:
    if isinstance(value, bytes | bytearray | memoryview):
        return {"base64": base64.b64encode(value).decode()}
    return value


def encode(call: Call) -> str:
    """A call as a line of a batch."""
    if isinstance(call, Mapping) and ("files" in call or "stdin" in call):
        call = dict(call, stdin=_content(call.get("stdin")))
        if isinstance(files := call.get("files"), Mapping):
            call["files"] = {path: _content(content) for path, content in files.items()}
    return to_json(call)


def to_json(value: object) -> str:
    try:
        text = _encode(value)
        if not text.isascii():
            text.encode()
        return text
    except (TypeError, ValueError, RecursionError) as error:
        hint = "a call is a dict of plain data; bytes go in `files` or `stdin`"
        raise CallError(f"the call cannot be written as JSON: {error}", hint) from None


def submit(batch: _native.Batch, number: int, call: Call | CallError) -> bool:
    """Queues a call, or the reason that there is none. Says whether there is room for more."""
    try:
        if isinstance(call, CallError):
            raise call
        return batch.submit(number, encode(call))
    except CallError as error:
        return batch.refuse(number, error.message, error.hint or "")


def stream(batch: _native.Batch, calls: Iterable[Call | CallError]) -> Iterator[Result]:
    """Feeds a batch as it has room, and gives its results. However this ends, nothing runs on."""
    try:
        due = time.monotonic() + LINGER
        failure = None
        numbered = enumerate(calls, 1)
        while True:
            try:
                number, call = next(numbered)
            except StopIteration:
                break
            except Exception as error:  # noqa: BLE001
                # The calls before it are still owed their results.
                failure = error
                break
            room = submit(batch, number, call)
            while not room or time.monotonic() > due:
                yield from map(Result, batch.take(not room) or ())
                room, due = batch.has_room(), time.monotonic() + LINGER
        batch.close()
        while (group := batch.take(True)) is not None:
            yield from map(Result, group)
        if failure is not None:
            raise failure
    finally:
        _stop(batch)


def _stop(batch: _native.Batch) -> None:
    """Cancels a batch, and stores the runs that it had begun."""
    batch.cancel()
    while batch.take(True) is not None:
        pass


async def astream(
    batch: _native.Batch, calls: Iterable[Call] | AsyncIterable[Call]
) -> AsyncIterator[Result]:
    """The same for asyncio. Results come even while the source of the calls waits."""
    room = asyncio.Event()

    async def feed() -> None:
        try:
            number = 0
            async for call in calls if isinstance(calls, AsyncIterable) else _each(calls):
                number += 1
                if not submit(batch, number, call):
                    room.clear()
                    await room.wait()
        finally:
            batch.close()

    feeder = asyncio.create_task(feed())
    try:
        while (group := await asyncio.to_thread(batch.take, True)) is not None:
            if batch.has_room():
                room.set()
            for report in group:
                yield Result(report)
        await feeder
    finally:
        feeder.cancel()
        batch.cancel()
        await asyncio.to_thread(_stop, batch)


async def _each(calls: Iterable[Call]) -> AsyncIterator[Call]:
    for call in calls:
        yield call
