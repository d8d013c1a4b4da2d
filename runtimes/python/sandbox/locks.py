"""Locks and thread-local objects, for threads that share one stack."""

import threading
import weakref
from typing import Any, NoReturn, Self

from sandbox import turns


class Lock:
    """`threading.Lock`."""

    __slots__ = ("__weakref__", "_is_held")

    def __init__(self) -> None:
        self._is_held = False

    def acquire(self, blocking: bool = True, timeout: float = -1) -> bool:
        if timeout != -1 and not blocking:
            raise ValueError("can't specify a timeout for a non-blocking call")
        if timeout < 0 and timeout != -1:
            raise ValueError("timeout value must be a non-negative number")
        if self._is_held:
            if not blocking or timeout == 0:
                return False
            if not turns.wait(turns.Wait(None if timeout == -1 else timeout, self._is_free)):
                return False
        self._is_held = True
        return True

    __enter__ = acquire

    def release(self) -> None:
        if not self._is_held:
            raise RuntimeError("release unlocked lock")
        self._is_held = False

    def __exit__(self, *error: object) -> None:
        self.release()

    def locked(self) -> bool:
        return self._is_held

    def _is_free(self) -> bool:
        return not self._is_held

    def __reduce__(self) -> NoReturn:
        raise TypeError("cannot pickle '_thread.lock' object")

    def __repr__(self) -> str:
        return f"<{'locked' if self._is_held else 'unlocked'} _thread.lock object at {id(self):#x}>"


class _Versions:
    """What a thread-local object was made with, and its attributes in each thread."""

    def __init__(self, local: Local, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        key = id(local)
        self.local = weakref.ref(local, lambda _: _locals.pop(key, None))
        self.args = args
        self.kwargs = kwargs
        self.attributes = {turns.running[-1].ident: vars(local)}


_locals: dict[int, _Versions] = {}


class Local:
    """`threading.local`. Its attributes are swapped when a thread starts or ends, so reads are free."""

    def __new__(cls, /, *args: Any, **kwargs: Any) -> Self:
        if (args or kwargs) and cls.__init__ is object.__init__:
            raise TypeError("Initialization arguments are not supported")
        local = super().__new__(cls)
        _locals[id(local)] = _Versions(local, args, kwargs)
        return local

    def __reduce__(self) -> NoReturn:
        raise TypeError("cannot pickle '_thread._local' object")


def show_locals(ident: int) -> None:
    """Gives every thread-local object the attributes that it has in one thread."""
    new = []
    for versions in list(_locals.values()):
        if (local := versions.local()) is not None:
            if ident not in versions.attributes:
                new.append((local, versions))
            object.__setattr__(local, "__dict__", versions.attributes.setdefault(ident, {}))
    for local, versions in new:
        type(local).__init__(local, *versions.args, **versions.kwargs)


def forget_locals(ident: int) -> None:
    """Drops what a thread that has ended kept in thread-local objects."""
    for versions in list(_locals.values()):
        versions.attributes.pop(ident, None)


def install() -> None:
    """Has `threading` use these."""
    Lock.__module__ = Local.__module__ = "threading"
    Local.__name__ = Local.__qualname__ = "local"
    vars(threading).update(Lock=Lock, _allocate_lock=Lock, _CRLock=None, local=Local)
