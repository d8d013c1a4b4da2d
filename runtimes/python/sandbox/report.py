"""Tells how the code ended: on stderr as `python3` does, and in a line for the tool's error."""

import sys
import traceback
from contextlib import suppress
from types import TracebackType
from typing import NamedTuple

from sandbox import frames, system, unsupported

KEPT_FRAMES = 40
"""How many frames are shown at each end of a very long traceback."""
MAX_SUMMARY = 1000

reserve: bytes | None = bytes(2 << 20)
"""Memory to give back when the code fails, so that running out of it can be reported."""


class Ending(NamedTuple):
    """How the code ended: its exit status and, unless that is 0, the tool's error."""

    status: int
    failure: str | None


SUCCESS = Ending(0, None)


def ending(error: BaseException) -> Ending:
    """Reports the exception that ended the code."""
    if isinstance(error, SystemExit):
        return _exit(error.code)
    # What `traceback` imports as it goes must not come from the workspace.
    path = sys.path
    sys.path = list(system.LIBRARY)
    try:
        _shorten(error)
        summary = _summary(error)
        if sys.excepthook is sys.__excepthook__:
            with suppress(Exception):
                sys.stdout.flush()
            with suppress(Exception):
                print("".join(traceback.format_exception(error)), end="", file=sys.stderr)
                if missing := _missing(error):
                    print(advice(missing), file=sys.stderr)
    finally:
        sys.path = path
    if sys.excepthook is not sys.__excepthook__:
        try:
            sys.excepthook(type(error), error, error.__traceback__)
        except SystemExit as leaving:
            return _exit(leaving.code)
        except BaseException:
            sys.__excepthook__(type(error), error, error.__traceback__)
    return Ending(130 if isinstance(error, KeyboardInterrupt) else 1, summary)


def _exit(code: object) -> Ending:
    if code is None or isinstance(code, int):
        status = (code or 0) & 0xFF
        return Ending(status, f"the code exited with status {status}") if status else SUCCESS
    with suppress(Exception):
        print(code, file=sys.stderr)
        return Ending(1, f"the code exited with status 1: {code!s:.{MAX_SUMMARY}}")
    return Ending(1, "the code exited with status 1")


def _shorten(error: BaseException) -> None:
    """Drops this package's frames, and the middle of a runaway recursion."""
    entries: list[TracebackType] = []
    entry = error.__traceback__
    while entry:
        if entry.tb_frame.f_code.co_filename != frames.FILENAME:
            entries.append(entry)
        entry = entry.tb_next
    if len(entries) > 3 * KEPT_FRAMES:
        error.add_note(f"[{len(entries) - 2 * KEPT_FRAMES} frames in the middle are not shown]")
        del entries[KEPT_FRAMES:-KEPT_FRAMES]
    for entry, following in zip(entries, [*entries[1:], None], strict=False):
        entry.tb_next = following
    error.__traceback__ = entries[0] if entries else None


def _summary(error: BaseException) -> str:
    summary = type(error).__name__
    with suppress(Exception):
        summary += f": {error!s:.{MAX_SUMMARY}}" if str(error) else ""
    with suppress(Exception):
        if reason := unsupported.reason_for(error):
            detail = summary if reason in summary else f"{summary}: {reason}"
            return f"unsupported: {detail}. That is a limit of the sandbox, not a fault of the code"
    missing = _missing(error)
    return f"{summary}. {advice(missing)}" if missing else summary


def _missing(error: BaseException) -> str | None:
    """The package for lack of which the code failed, unless the error already says what to do."""
    cause = error.__context__ if isinstance(error, ImportError) else error.__cause__
    missing = error if isinstance(error, ModuleNotFoundError) else cause
    if not isinstance(missing, ModuleNotFoundError) or unsupported.reason_for(error):
        return None
    return missing.name if missing.name and "." not in missing.name else None


def advice(module: str) -> str:
    """How to get a module that is not installed."""
    if reason := unsupported.MODULES.get(module):
        return reason[0].upper() + reason[1:]
    package = module if module == "pytest" else "PACKAGE"
    return (
        f"If {module} is from a pure-Python package, the user can add it with "
        f"`fumehood install python --with {package}`"
    )
