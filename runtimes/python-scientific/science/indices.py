"""Keeps the 32 bits of an index from giving the user's code a wrong number.

On x86-64 an index is C's long, of 64 bits, and `np.int32` is C's int. Here both have 32 bits, and numpy
would make them one type. They are told apart again, so that `np.int32` wraps as it does there, while the
patch refuses to cut a value to an index.
"""

import sys
from opcode import opname
from types import FrameType
from typing import Any

from sandbox import door
from sandbox.frames import frameless
from sandbox.system import LIBRARY
from science.callers import is_library

REFUSAL = (
    "a value does not fit in an array of indices, which have 32 bits in this sandbox: "
    "convert the array with .astype(np.int64) first"
)
WIDE = {"intp": "int64", "long": "int64", "uintp": "uint64", "ulong": "uint64"}
"""What the names of the index types mean to the user's code."""
SCIPY = tuple(f"{entry}/scipy/" for entry in LIBRARY)

# The offsets of two of the patch's variables, and of some fields of a type in C.
REFUSAL_TYPE = 28
REFUSAL_MESSAGE = 32
TYPE_NAME = 12
TYPE_NUMBER_METHODS = 48
GROWING_METHODS = {"add": 0, "subtract": 4, "multiply": 8, "power": 20, "lshift": 44}

np: Any
index: Any
"""The type of an index."""


def prepare() -> None:
    """Tells the patch what to raise. It must come before numpy is imported."""
    door.set_variable(REFUSAL_TYPE, id(OverflowError))
    door.set_variable(REFUSAL_MESSAGE, door.held_bytes(REFUSAL.encode()))


def adapt_numpy(numpy: Any) -> None:
    global np, index
    np = numpy
    index = np.intp
    _separate_int32()
    _check_scalars()
    _widen_names()


def rename(types: dict[str, Any]) -> None:
    """Has some of numpy's names stand for other types, in all of its modules."""
    for name, module in sys.modules.items():
        if name.partition(".")[0] == "numpy":
            vars(module).update((key, types[key]) for key in types if key in vars(module))
    np.sctypeDict.update(types)


def _separate_int32() -> None:
    rename({"int32": np.intc})
    np.dtypes.Int32DType = np.dtypes.IntDType
    door.store(id(np.intc) + TYPE_NAME, door.held_bytes(b"numpy.int32"))
    door.store(id(index) + TYPE_NAME, door.held_bytes(b"numpy.long"))
    # pandas tries these in turn for the smallest that holds some values.
    np.typecodes["Integer"] = np.typecodes["Integer"].replace("lq", "ql")


def _check_scalars() -> None:
    """Has a single index compute as an array does, by the loops that the patch checks."""
    own = door.load(id(index) + TYPE_NUMBER_METHODS)
    generic = door.load(id(np.generic) + TYPE_NUMBER_METHODS)
    for offset in GROWING_METHODS.values():
        door.store(own + offset, door.load(generic + offset))


def _widen_names() -> None:
    narrow = {name: vars(np).pop(name) for name in WIDE}
    del np.int32
    otherwise = np.__getattr__

    def attribute(name: str) -> Any:
        if name == "int32":
            # scipy's C code was compiled to know this type by the number of C's long.
            return index if sys._getframe(2).f_code.co_filename.startswith(SCIPY) else np.intc
        if name not in WIDE:
            return otherwise(name)
        # Above the wrapper is the code that asks, or that has called a function in C which does.
        return getattr(np, WIDE[name]) if _user_asks(sys._getframe(2), name) else narrow[name]

    np.__getattr__ = frameless(attribute)


def _user_asks(frame: FrameType, name: str) -> bool:
    if is_library(frame):
        return False
    code = frame.f_code
    operation = opname[code.co_code[frame.f_lasti]]
    if operation in ("LOAD_ATTR", "IMPORT_FROM"):
        return name in code.co_names
    # That is `from numpy import *`, or else `getattr`.
    return operation == "CALL_INTRINSIC_1" or name in code.co_consts
