"""Why there is no run. Whatever a guest does is an outcome, and never one of these."""

from fumehood import _keywords


class Error(Exception):
    """Something that fumehood could not do, with a `hint` at what to do about it."""

    def __init__(self, message: str, hint: str | None = None) -> None:
        super().__init__(message, hint)
        self.message = message
        self.hint = hint

    def __str__(self) -> str:
        # A message may quote a guest, and a traceback goes to a terminal.
        text = f"{self.message}; {self.hint}" if self.hint else self.message
        return "".join(
            one if one.isprintable() or one == "\n" else ascii(one)[1:-1] for one in text
        )


class CallError(Error):
    """The call or its guest is wrong, or its budget is used up."""


class HostError(Error):
    """The machine or the store failed."""


def from_library(is_callers: bool, message: str, hint: str | None) -> Error:
    """One of the library's errors, which the native module raises."""
    kind = CallError if is_callers else HostError
    return kind(_keywords.in_message(message), hint and _keywords.in_hint(hint))
