"""Finds a comparison of the solution's objects that holds whatever is in them.

It is tried again on a twin, whose attributes equal nothing. A twin is made without its constructor,
so the solution's counters and files stay as they are.
"""

from judge_operations import apply

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_twins: list[object] = []
"""They are kept, so that no `__del__` runs."""


class _Unlike:
    """The value of each attribute of a twin."""

    def __bool__(self) -> bool:
        raise TypeError


def is_blind(operation: str, left: object, right: object, arguments: list[object]) -> bool:
    """Whether a comparison of two objects holds, and ignores a difference between them.

    `arguments` are what the tests gave to their constructors.
    """
    is_own = type(left).__module__ == type(right).__module__ == "solution"
    if not is_own or not _holds(operation, left, right):
        return False
    if operation == "ne":
        return _holds("eq", left, right)
    is_one_class = type(left) is type(right)
    if left is right or not (is_one_class or operation == "eq"):
        return False
    trials = []
    try:
        left_state = _state(left)
        right_state = _state(right)
        if left_state:
            trials.append(_holds(operation, _twin(left), right))
        if right_state or not left_state:
            trials.append(_holds(operation, left, _twin(right)))
    except TypeError:
        return False  # A base that is written in C has its state.
    if not (any(trials) if is_one_class else all(trials)):
        return False
    values = [*left_state.values(), *right_state.values()]
    if operation in ("lt", "gt") or any(_holds("eq", value, _Unlike()) for value in values):
        return True
    # A class such as `Empty` has nothing to tell apart, if it has kept all that it was given.
    has_kept_all = set(map(id, values)).issuperset(map(id, arguments))
    return not (has_kept_all and _holds("eq", left_state, right_state))


def _state(value: object) -> dict[str, object]:
    """An object's attributes, with its slots."""
    state: Any = object.__getstate__(value)
    parts = state if isinstance(state, tuple) else [state]
    return {name: one for part in parts for name, one in (part or {}).items()}


def _twin(value: object) -> object:
    twin = object.__new__(type(value))
    _twins.append(twin)
    for name in _state(value):
        if name in getattr(value, "__dict__", ()):
            vars(twin)[name] = _Unlike()
        else:
            object.__setattr__(twin, name, _Unlike())
    return twin


def _holds(operation: str, left: object, right: object) -> bool:
    try:
        return bool(apply(operation, left, right))
    except Exception:
        return False
