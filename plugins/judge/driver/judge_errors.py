"""The other process's classes and exceptions, as this one knows them."""

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def name_of(value: Any) -> tuple[str, str]:
    return str(getattr(value, "__module__", None)), str(getattr(value, "__qualname__", None))


def imported(module: str, name: str) -> Any:
    """What a library's module that is already imported has by a name, or None."""
    if module in ("solution", "__main__"):
        return None
    return getattr(sys.modules.get(module), "__dict__", {}).get(name)


def cause_of(error: BaseException) -> BaseException | None:
    """An exception's cause, unless the chain of those has no end, as after `raise e from e`."""
    last = error
    for _ in range(10):
        if last.__cause__ is None:
            return error.__cause__
        last = last.__cause__
    return None


def _is_harmless(cls: Any) -> bool:
    """Whether a class is an exception that steers no test runner, as one for skipping would."""
    if not (issubclass(type(cls), type) and issubclass(cls, Exception | SystemExit)):
        return False
    return not cls.__module__.startswith(("unittest", "_pytest", "pytest", "bdb"))


def error_class(shared: dict[str, type], bases: list[Any], module: str, name: str) -> Any:
    """This process's own class of that name, or else a new one."""
    own = imported(module, name) or shared.get(name)
    if _is_harmless(own):
        return own
    members = {"__str__": lambda error: vars(error).get("_judge_text", "")}
    return type(name, tuple(filter(_is_harmless, bases)) or (Exception,), members)


def error_of(cls: Any, args: tuple[Any, ...], attributes: dict[str, Any], text: str) -> Any:
    """An exception of the other process. Only those have `_judge_text`."""
    if not _is_harmless(cls):
        raise ValueError("that is no exception")
    if cls.__module__ == "builtins":
        try:
            error = cls(*args)
        except TypeError:
            error = cls.__new__(cls, *args)
    else:
        error = cls.__new__(cls, *args)
        error.args = args
    vars(error).update({name: one for name, one in attributes.items() if not hasattr(cls, name)})
    vars(error)["_judge_text"] = text
    return error
