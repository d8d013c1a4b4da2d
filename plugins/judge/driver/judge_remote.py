"""The proxy for an object of the other process."""

from judge_operations import ARITHMETIC, FORWARDED

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any


def _asking(*asked: str) -> Callable[..., Any]:
    return lambda self, *more: self._judge_peer.use(self, *asked, *more)


class Remote:
    """An object of the other process. Each name of a class there has a subclass here."""

    __slots__ = ("_judge_handle", "_judge_peer")
    _judge_handle: int
    _judge_peer: Any

    vars().update({f"__{name}__": _asking(name) for name in FORWARDED})
    vars().update({f"__r{name}__": _asking("reflected", name) for name in ARITHMETIC})

    def __getattr__(self, name: str) -> Any:
        # Libraries take special names as protocols, of which some carry addresses.
        if name.startswith("__") and name not in ("__name__", "__doc__"):
            raise AttributeError(name)
        return self._judge_peer.use(self, "getattr", name)

    def __setattr__(self, name: str, value: object) -> None:
        self._judge_peer.use(self, "setattr", name, value)

    def __call__(self, /, *args: object, **kwargs: object) -> Any:
        return self._judge_peer.use(self, "call", args, kwargs)

    def __exit__(self, kind: object, error: object, traceback: object) -> Any:
        # Its answer is dropped, or it could swallow a failed assertion.
        self._judge_peer.use(self, "exit", *self._judge_peer.error_to_show(kind, error), None)

    @property  # type: ignore[misc]
    def __class__(self) -> Any:
        return self._judge_peer.class_of(self)


_classes: dict[str, type[Remote]] = {}


def new_remote(peer: object, handle: int, name: str) -> Remote:
    """The proxy for an object whose class has a name."""
    if name not in _classes:
        _classes[name] = type(name, (Remote,), {"__slots__": ()})
    remote = object.__new__(_classes[name])
    object.__setattr__(remote, "_judge_handle", handle)
    object.__setattr__(remote, "_judge_peer", peer)
    return remote
