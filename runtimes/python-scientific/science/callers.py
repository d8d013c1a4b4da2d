"""Tells the user's code from the library's, which was built for 32 bits and must see them."""

import sys
from collections.abc import Callable
from functools import update_wrapper
from gc import get_referents
from types import FrameType
from typing import Any

from sandbox.system import LIBRARY

type Function = Callable[..., Any]


def is_library(frame: FrameType) -> bool:
    return frame.f_code.co_filename.startswith(LIBRARY) or frame.f_code is as_library.__code__


def as_library(function: Function, /, *args: Any, **kwargs: Any) -> Any:
    """Calls a function that has no frame of its own, so that what it calls sees the library."""
    return function(*args, **kwargs)


def for_users(original: Function, own: Function) -> Function:
    """A function that is `original` to the library, and `own`, given `original` first, to others."""

    def either(*args: Any, **kwargs: Any) -> Any:
        if is_library(sys._getframe(1)):
            return original(*args, **kwargs)
        return own(original, *args, **kwargs)

    return update_wrapper(either, original)


def replace(owner: Any, names: str, own: Function) -> None:
    """Has `own` serve users in place of a module's or a class's functions, named with spaces."""
    for name in names.split():
        either = for_users(getattr(owner, name), own)
        if isinstance(owner, type):
            # A class that is written in C refuses `setattr`.
            get_referents(vars(owner))[0][name] = either
        else:
            # `pickle` looks a function up by these names, and must find this one.
            either.__module__ = owner.__name__
            either.__qualname__ = name
            setattr(owner, name, either)
    sys._clear_internal_caches()
