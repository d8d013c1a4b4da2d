"""Fits int64, the default integer here, to the Cython code that takes it to be as wide as an index."""

from itertools import combinations
from types import ModuleType
from typing import Any

from sandbox import door
from sandbox.frames import frameless
from science import indices
from science.callers import Function, as_library

MISMATCH = "Buffer dtype mismatch"
MOST_ARRAYS = 6
"""The most int64 arguments of one call whose combinations are tried."""

# The offsets of two of the patch's variables.
TRY_AGAIN = 16
FUNCTION_TYPE = 20

np: Any


def learn(pandas_lib: Any) -> None:
    """Tells the patch how to know a function in Cython, and how to try its call again."""
    global np
    np = pandas_lib.np
    door.set_variable(FUNCTION_TYPE, door.held(type(pandas_lib.maybe_indices_to_slice)))
    door.set_variable(TRY_AGAIN, door.held(try_again))


def adapt_managers(managers: Any) -> None:
    """Keeps the places of a table's columns as indices, which a Python int appended to them would widen."""
    insert = managers.BlockManager._insert_update_blklocs_and_blknos

    def insert_narrow(manager: Any, place: int) -> None:
        insert(manager, place)
        manager._blklocs = _narrowed(manager._blklocs)
        manager._blknos = _narrowed(manager._blknos)

    managers.BlockManager._insert_update_blklocs_and_blknos = insert_narrow


def keep_narrow(module: Any) -> None:
    """Has `np.empty(n, dtype=int)` make indices in a module that uses them as such."""

    def empty(shape: Any, dtype: Any = float) -> Any:
        return np.empty(shape, indices.index if dtype is int else dtype)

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
    """Whether it is an int64 array that could be indices, or a list that has one."""
    if type(value) is list:
        return any(isinstance(item, np.ndarray) and _fits(item) for item in value)
    is_wide = isinstance(value, np.ndarray) and value.dtype == np.int64
    return is_wide and bool((value == value.astype(np.int32)).all())


def _narrowed(value: Any) -> Any:
    if type(value) is list:
        return [_narrowed(item) if _fits(item) else item for item in value]
    return value.astype(indices.index, copy=False)


def _call_narrowed(
    function: Function, values: tuple[Any, ...], names: tuple[str, ...], chosen: tuple[int, ...]
) -> Any:
    given = [_narrowed(value) if place in chosen else value for place, value in enumerate(values)]
    unnamed = len(given) - len(names)
    result = as_library(
        function, *given[:unnamed], **dict(zip(names, given[unnamed:], strict=True))
    )
    for place in chosen:
        # It may have been an output.
        if isinstance(values[place], np.ndarray) and values[place].flags.writeable:
            values[place][...] = given[place]
    return result
