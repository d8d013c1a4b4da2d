"""Gives a solution some of the room that a 64-bit machine has, where its source asks for it."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any


def bisection() -> None:
    """Has `bisect` search a range that is too long for 32 bits, as solutions do for an answer."""
    import bisect

    right = _widened(bisect.bisect_right, lambda item, wanted: not wanted < item)
    left = _widened(bisect.bisect_left, lambda item, wanted: item < wanted)
    vars(bisect).update(bisect=right, bisect_left=left, bisect_right=right)


def _widened(real: Callable[..., int], is_before: Callable[[Any, Any], bool]) -> Callable[..., int]:
    def search(a: Any, x: Any, lo: int = 0, hi: int | None = None, *, key: Any = None) -> int:
        if type(a) is not range or not a or lo < 0:
            return real(a, x, lo, hi, key=key)
        if hi is None:
            hi = a.index(a[-1]) + 1
        while lo < hi:
            middle = (lo + hi) // 2
            if is_before(a[middle] if key is None else key(a[middle]), x):
                lo = middle + 1
            else:
                hi = middle
        return lo

    return search


def arrays() -> None:
    """Gives an array of C's longs 64 bits for each item."""
    import array

    real: Any = array.array

    def new(cls: type, typecode: str, *items: object) -> Any:
        return real.__new__(cls, {"l": "q", "L": "Q"}.get(typecode, typecode), *items)

    class Wide(type):
        def __instancecheck__(cls, value: object) -> bool:
            return isinstance(value, real)

    vars(array)["array"] = Wide("array", (real,), {"__new__": new, "__module__": "array"})


def caches() -> None:
    """Has `functools` memoise in Python, whose calls take none of the interpreter's fixed stack."""
    import functools

    real = vars(functools)["_lru_cache_wrapper"]

    def memoised(function: Any, maxsize: int | None, typed: bool, info: Any) -> Any:
        if typed or maxsize == 0:
            return real(function, maxsize, typed, info)
        known: dict[object, object] = {}
        absent = object()

        def wrapper(*args: object, **kwargs: object) -> object:
            key = (absent, args, *kwargs.items()) if kwargs else args
            value = known.get(key, absent)
            if value is absent:
                value = known[key] = function(*args, **kwargs)
            return value

        vars(wrapper)["cache_clear"] = known.clear
        vars(wrapper)["cache_info"] = lambda: info(0, len(known), maxsize, len(known))
        return wrapper

    vars(functools)["_lru_cache_wrapper"] = memoised
