"""Ways to serve a function whose result has indices, so that the user's code gets them in 64 bits."""

from typing import Any

from science import indices
from science.callers import Function


def wide(value: Any) -> Any:
    """The same indices in 64 bits, from an array, a scalar, a series or a tuple of them."""
    if type(value) is tuple:
        return tuple(map(wide, value))
    kind = getattr(getattr(value, "dtype", None), "type", None)
    return value.astype("int64") if kind in (indices.index, indices.np.int32) else value


def whole(original: Function, /, *args: Any, **kwargs: Any) -> Any:
    result = original(*args, **kwargs)
    return result if result is kwargs.get("out") else wide(result)


def each(original: Function, /, *args: Any, **kwargs: Any) -> Any:
    return (wide(item) for item in original(*args, **kwargs))


def first(original: Function, /, *args: Any, **kwargs: Any) -> Any:
    head, *rest = original(*args, **kwargs)
    return (wide(head), *rest)


def after_first(original: Function, /, *args: Any, **kwargs: Any) -> Any:
    result = original(*args, **kwargs)
    if not isinstance(result, tuple):
        return result
    # A named tuple is made with `_make`.
    return getattr(result, "_make", tuple)((result[0], *map(wide, result[1:])))
