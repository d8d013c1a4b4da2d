"""Keeps this package's frames out of tracebacks."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

FILENAME = "<sandbox importlib._bootstrap>"
"""The file name that this package's code is given. `warnings` passes over frames named so."""


def frameless(function: Callable[..., Any]) -> Callable[..., Any]:
    """The function, made to raise as one written in C does: with no frame of its own."""

    def wrapper(*args: Any, **kwargs: Any) -> Any:
        try:
            return function(*args, **kwargs)
        except BaseException as error:
            # No call is made here, since the error may be that there is no room for one.
            entry = error.__traceback__
            while entry and entry.tb_frame.f_code.co_filename == FILENAME:
                entry = entry.tb_next
            error.__traceback__ = entry
            raise

    return wrapper


def in_place_of(original: Any, function: Callable[..., Any]) -> Any:
    """The function, made to pass for a built-in one, which does not become a method in a class."""
    wrapper = frameless(function)
    for name in ("__module__", "__name__", "__qualname__", "__doc__"):
        setattr(wrapper, name, getattr(original, name))
    return staticmethod(wrapper)
