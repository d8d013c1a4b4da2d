"""Fits int64, the default integer here, to the Cython code that takes it to be as wide as an index."""

from itertools import combinations
from types import ModuleType
from typing import Any

from sandbox.frames import frameless
from science.callers import Function, as_library

MISMATCH = "Buffer dtype mismatch"
MOST_ARRAYS = 6
"""The most int64 arguments of one call whose combinations are tried."""

np: Any
function_type: type
"""The type of all functions that are written in Cython."""


def learn(pandas_lib: Any) -> None:
    global np, function_type
    np = pandas_lib.np
    function_type = type(pandas_lib.maybe_indices_to_slice)


def keep_narrow(module: Any) -> None:
    """Has `np.empty(n, dtype=int)` make indices in a module that uses them as such."""

    def empty(shape: Any, dtype: Any = float) -> Any:
        return np.empty(shape, np.intp if dtype is int else dtype)

    module.np = ModuleType("numpy")
    vars(module.np).update(vars(np), empty=empty)


@frameless
def try_again(
    error: ValueError, function: Function, values: tuple[Any, ...], names: tuple[str, ...] = ()
) -> Any:
    """Makes a call that refused an int64 array again, with indices of the same values in its place.

    The patch calls this for any ValueError. The error does not say which argument was refused, but
    Cython checks them all before it does anything else. The first try changes none, for a function
    that was taken for the user's code and given wide indices.
    """
    if not (str(error).startswith(MISMATCH) and str(error).endswith("got 'long long'")):
        raise error
    places = [place for place, value in enumerate(values) if _fits(value)][:MOST_ARRAYS]
    for count in range(len(places) + 1):
        for chosen in combinations(places, count):
            try:
                return _call_narrowed(function, values, names, chosen)
            except ValueError as another:
                if not str(another).startswith(MISMATCH):
                    raise
    raise error


def _fits(value: Any) -> bool:
    is_wide = isinstance(value, np.ndarray) and value.dtype == np.int64
    return is_wide and bool((value == value.astype(np.intp)).all())


def _call_narrowed(
    function: Function, values: tuple[Any, ...], names: tuple[str, ...], chosen: tuple[int, ...]
) -> Any:
    given = [
        value.astype(np.intp) if place in chosen else value for place, value in enumerate(values)
    ]
    unnamed = len(given) - len(names)
    result = as_library(
        function, *given[:unnamed], **dict(zip(names, given[unnamed:], strict=True))
    )
    for place in chosen:
        # It may have been an output.
        if values[place].flags.writeable:
            values[place][...] = given[place]
    return result
