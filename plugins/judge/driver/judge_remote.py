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

    def __mro_entries__(self, bases: object) -> NoReturn:
        raise TypeError("a subclass of the other process's class needs `together`")

    @property  # type: ignore[misc]
    def __class__(self) -> Any:
        return self._judge_peer.class_of(self)


def _asking(*asked: str) -> Callable[..., Any]:
    return lambda self, *more: self._judge_peer.use(self, *asked, *more)


def _call(self: Remote, /, *args: object, **kwargs: object) -> Any:
    return self._judge_peer.use(self, "call", kwargs or None, *args)


def _bind(self: Remote, instance: object, owner: object = None) -> object:
    """Makes a function a method, as when it decorates one."""
    return self if instance is None else __import__("types").MethodType(self, instance)


def _exit(self: Remote, kind: object, error: object, traceback: object) -> None:
    # Its answer is dropped, or it could swallow a failed assertion.
    self._judge_peer.use(self, "exit", *self._judge_peer.error_to_show(kind, error), None)


async def _aexit(self: Remote, kind: object, error: object, traceback: object) -> None:
    await self._judge_peer.use(self, "aexit", *self._judge_peer.error_to_show(kind, error), None)


def _await(self: Remote) -> Any:
    """Runs a coroutine of the tests, whose event loop stands still until the solution answers."""
    try:
        while self.send(None) is None:
            yield
    except StopIteration as end:
        return end.value
    raise TypeError("a coroutine of the tests that waits for their event loop needs `together`")


def _members(class_name: str, abilities: tuple[str, ...]) -> dict[str, Any]:
    if class_name == "function":
        # Most tests use only functions, which have no operators to make.
        return {"__call__": _call, "__get__": _bind}
    members = {f"__{name}__": _asking(name) for name in judge_operations.FORWARDED}
    members |= {f"__r{name}__": _asking("reflected", name) for name in judge_operations.ARITHMETIC}
    members["__deepcopy__"] = lambda self, memo: self._judge_peer.use(self, "deepcopy")
    members |= {"__aexit__": _aexit, "__call__": _call, "__exit__": _exit}
    if class_name == "coroutine":
        members["__await__"] = _await
    lacking = set(judge_operations.OPTIONAL).difference(abilities)
    return {name: member for name, member in members.items() if name not in lacking}


_classes: dict[object, type[Remote]] = {}


def new_remote(peer: object, handle: int, name: str, abilities: tuple[str, ...]) -> Remote:
    """The proxy for an object whose class has a name, and some of the optional methods."""
    if (name, abilities) not in _classes:
        members = _members(name, abilities)
        members["__doc__"] = property(_asking("getattr", "__doc__"))
        _classes[name, abilities] = type(name, (Remote,), {**members, "__slots__": ()})
    remote = object.__new__(_classes[name, abilities])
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
