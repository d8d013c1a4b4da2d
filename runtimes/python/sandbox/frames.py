"""Keeps this package's frames out of tracebacks."""

import _imp
import gc
import os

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


class _Builtin(staticmethod):  # type: ignore[type-arg]
    """A function that, like a built-in one, is pickled by name and is no method in a class."""

    def __reduce__(self) -> str:
        return self.__name__

    def __repr__(self) -> str:
        return f"<built-in function {self.__name__}>"


def replace(name: str, function: Callable[..., Any], *modules: Any) -> None:
    """Puts a function in some modules, made to pass for a built-in one of that name."""
    wrapper = frameless(function)
    original = getattr(modules[0], name, None)
    wrapper.__module__ = modules[0].__name__
    wrapper.__name__ = wrapper.__qualname__ = name
    wrapper.__doc__ = (original or function).__doc__
    vars(wrapper)["__wrapped__"] = function
    replacement: Any = _Builtin(wrapper)
    for module in modules:
        setattr(module, name, replacement)
    for supported in (os.supports_dir_fd, os.supports_fd, os.supports_follow_symlinks):
        if original in supported:
            supported.add(replacement)


def hide() -> None:
    """Gives this package's code, and that beside it, the file name by which its frames are known."""
    folder = os.path.dirname(os.path.dirname(hide.__code__.co_filename)) + "/"
    for function in gc.get_objects():
        if type(function) is type(hide) and function.__code__.co_filename.startswith(folder):
            vars(_imp)["_fix_co_filename"](function.__code__, FILENAME)
