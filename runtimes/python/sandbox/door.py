"""Calls the patch that is linked into the interpreter, and through it the host."""

import _imp
from array import array
from enum import IntEnum

type Buffer = array[int]

_knock = vars(_imp).pop("_override_multi_interp_extensions_check")
"""The function whose place the patch has taken."""
_VARIABLES = 0
_COPY = 1
"""With `_VARIABLES`, what both builds have behind the door. Each numbers its own from 2."""

_held: list[object] = []


class Variable(IntEnum):
    """The offsets of the patch's variables that both builds have."""

    MAIN = 0
    SNAPSHOT_FILE = 4
    ERRORS = 8


def call(function: int, *values: int | Buffer) -> int:
    """Calls a function. A buffer is passed as its address."""
    frame = words(7)
    frame[0] = function
    for place, value in enumerate(values, 1):
        frame[place] = value & 0xFFFFFFFF if isinstance(value, int) else value.buffer_info()[0]
    result: int = _knock(frame.buffer_info()[0])
    return result


def words(count: int) -> Buffer:
    """Room for this many numbers of 32 bits."""
    return array("I", bytes(4 * count))


def data(value: bytes) -> tuple[Buffer, int]:
    """The two arguments that stand for some bytes: their address and their number."""
    return array("B", value), len(value)


def text(value: str) -> tuple[Buffer, int]:
    """The two arguments that stand for a text."""
    return data(value.encode(errors="surrogateescape"))


def read(address: int, length: int) -> bytes:
    """The bytes at an address."""
    copy = array("B", [0]) * length
    call(_COPY, copy, address, length)
    return copy.tobytes()


def load(address: int) -> int:
    """The word at an address."""
    return int.from_bytes(read(address, 4), "little")


def store(address: int, word: int) -> None:
    """Writes the word at an address."""
    call(_COPY, address, array("I", [word]), 4)


def set_variable(offset: int, word: int) -> None:
    """Sets one of the patch's variables."""
    store(call(_VARIABLES) + offset, word)


def held(value: object) -> int:
    """The address of an object, which is kept alive from now on."""
    _held.append(value)
    return id(value)


def held_bytes(value: bytes) -> int:
    """The address of a copy of some bytes, with a zero after them, which is kept from now on."""
    copy = array("B", value + b"\0")
    held(copy)
    return copy.buffer_info()[0]
