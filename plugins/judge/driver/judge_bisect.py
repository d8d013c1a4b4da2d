"""Bisection of a range that is too long for 32 bits, which is how solutions search for an answer."""

import bisect

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any


def widen() -> None:
    """Has `bisect` search such ranges as it does on a 64-bit machine."""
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
