"""Calls the host's `fumehood` imports."""

from array import array
from enum import IntEnum, auto

from sandbox import door, errors

arguments: list[str] = []
"""The process's arguments, which the patch hands to `app.main`."""


class Function(IntEnum):
    """What is behind the door, in the patch's order."""

    PIPE = 2
    START = auto()
    WAIT = auto()
    KILL = auto()
    IS_EXECUTABLE = auto()
    SET_EXECUTABLE = auto()
    CALL_INPUT = auto()
    CALL_OUTPUT = auto()


def call(function: Function, *values: int | door.Buffer) -> None:
    """Calls a function, and raises its error."""
    if code := door.call(function, *values):
        raise errors.from_wasi(code)


def tool_call() -> str | None:
    """The JSON of the tool's name and input, unless this was started as a program."""
    length = door.words(1)
    try:
        call(Function.CALL_INPUT, 0, 0, length)
    except FileNotFoundError:
        return None
    request = array("B", bytes(length[0]))
    call(Function.CALL_INPUT, request, len(request), length)
    return request.tobytes().decode()


def fail(message: str) -> None:
    """Makes this the tool's error."""
    call(Function.CALL_OUTPUT, True, *door.text(message))
