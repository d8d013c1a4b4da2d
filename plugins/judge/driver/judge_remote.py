"""The proxy for an object of the other process."""

import judge_operations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, NoReturn


class Remote:
    """An object of the other process. Each name of a class there has a subclass here."""

    __slots__ = ("_judge_handle", "_judge_peer")
    _judge_handle: int
    _judge_peer: Any

    def __getattr__(self, name: str) -> Any:
        # Libraries take special names as protocols, of which some carry addresses.
        is_instance = type(self).__name__ not in ("function", "module", "type")
        is_plain = name in ("__name__", "__qualname__") or (name == "__dict__" and is_instance)
        if name.startswith("__") and not is_plain:
            raise AttributeError(name)
        return self._judge_peer.use(self, "getattr", name)

    def __setattr__(self, name: str, value: object) -> None:
        self._judge_peer.use(self, "setattr", name, value)

    def __delattr__(self, name: str) -> None:
        self._judge_peer.use(self, "delattr", name)

    def __call__(self, /, *args: object, **kwargs: object) -> Any:
        return self._judge_peer.use(self, "call", kwargs or None, *args)

    def __mro_entries__(self, bases: object) -> NoReturn:
        raise TypeError("a subclass of the other process's class needs `together`")

    @property  # type: ignore[misc]
    def __class__(self) -> Any:
        return self._judge_peer.class_of(self)


def _asking(*asked: str) -> Callable[..., Any]:
    return lambda self, *more: self._judge_peer.use(self, *asked, *more)


def _exit(self: Remote, kind: object, error: object, traceback: object) -> None:
    # Its answer is dropped, or it could swallow a failed assertion.
    self._judge_peer.use(self, "exit", *self._judge_peer.error_to_show(kind, error), None)


def _operators() -> dict[str, Any]:
    members = {f"__{name}__": _asking(name) for name in judge_operations.FORWARDED}
    members |= {f"__r{name}__": _asking("reflected", name) for name in judge_operations.ARITHMETIC}
    members["__deepcopy__"] = lambda self, memo: self._judge_peer.use(self, "deepcopy")
    return {**members, "__exit__": _exit}


_classes: dict[str, type[Remote]] = {}


def new_remote(peer: object, handle: int, name: str) -> Remote:
    """The proxy for an object whose class has a name."""
    if name not in _classes:
        # Most tests use only functions, which have no operators to make.
        members = {} if name == "function" else _operators()
        members["__doc__"] = property(_asking("getattr", "__doc__"))
        _classes[name] = type(name, (Remote,), {**members, "__slots__": ()})
    remote = object.__new__(_classes[name])
    object.__setattr__(remote, "_judge_handle", handle)
    object.__setattr__(remote, "_judge_peer", peer)
    return remote


def new_member(peer: object, handle: int, name: str, value: object) -> object:
    """A member of an enumeration of integers or texts. It is that value, with a proxy's attributes."""
    if type(value) not in (int, str):
        raise ValueError("that is no member")
    members = {"__getattr__": Remote.__getattr__, "__repr__": _asking("repr")}
    members["__str__"] = _asking("str")
    return type(name, (type(value),), {**members, "_judge_handle": handle, "_judge_peer": peer})(
        value
    )
