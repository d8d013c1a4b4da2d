"""The `sys.maxsize` of a 64-bit machine.

Programs use it for infinity, and would go wrong in silence with 2³¹ − 1. The library passes it to
C, which takes no more than that, so the library sees the true one.
"""

import _csv
import itertools
import sys
from typing import Any, Self

from sandbox import system
from sandbox.frames import frameless, replace

TRUE = sys.maxsize
WIDE = 2**63 - 1


def _attribute(name: str) -> int:
    if name != "maxsize":
        raise AttributeError(f"module 'sys' has no attribute {name!r}")
    # Above the wrapper is the code that asks, or the importer if an extension does.
    asker = sys._getframe(2)
    is_library = str(asker.f_globals.get("__file__")).startswith(system.LIBRARY)
    return TRUE if is_library or asker.f_code.co_filename.startswith("<frozen") else WIDE


def _narrowed(value: Any) -> Any:
    return TRUE if type(value) is int and TRUE < value <= WIDE else value


class _Slice(itertools.islice):  # type: ignore[type-arg]
    __doc__ = itertools.islice.__doc__
    __slots__ = ()

    def __new__(cls, iterable: Any, /, *bounds: Any) -> Self:
        return super().__new__(cls, iterable, *map(_narrowed, bounds))


def install() -> None:
    """Widens `sys.maxsize`, and the two functions to which programs give it for no limit."""
    vars(sys)["__all__"] = [name for name in vars(sys) if not name.startswith("_")]
    del vars(sys)["maxsize"]
    vars(sys)["__getattr__"] = frameless(_attribute)
    _Slice.__module__ = "itertools"
    _Slice.__name__ = _Slice.__qualname__ = "islice"
    vars(itertools)["islice"] = _Slice
    limit = _csv.field_size_limit
    owners = [_csv, *filter(None, [sys.modules.get("csv")])]
    replace("field_size_limit", lambda *new: limit(*map(_narrowed, new)), *owners)
