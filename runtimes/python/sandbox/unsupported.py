"""What the sandbox cannot do, refused in words that do not blame the code.

Each refusal has the type that a library would catch in order to do without.
"""

import errno
import sys

from sandbox.frames import frameless

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, NoReturn

DUPLICATES = "duplicate file descriptors are unsupported in this sandbox"
NATIVE = "native extensions are unsupported in this sandbox"
PROCESSES = "subprocesses are unsupported in this sandbox"
SIGNALS = "signals are unsupported in this sandbox"
SOCKETS = "sockets are unsupported in this sandbox"
THREADS = "threads are unsupported in this sandbox"
USERS = "users and permissions are unsupported in this sandbox"
REASONS = (DUPLICATES, NATIVE, PROCESSES, SIGNALS, SOCKETS, THREADS, USERS)

_MODULES = {
    **dict.fromkeys(sys.stdlib_module_names, NATIVE),
    **dict.fromkeys(
        "Crypto PIL cffi cryptography cv2 duckdb gmpy2 grpc h5py jax lxml matplotlib numba numpy "
        "orjson pandas polars psutil psycopg2 pyarrow pydantic_core scipy seaborn shapely skimage "
        "sklearn statsmodels tensorflow torch xgboost z3".split(),
        NATIVE,
    ),
    **dict.fromkeys(
        "_multiprocessing _posixshmem _posixsubprocess ensurepip venv".split(), PROCESSES
    ),
    **dict.fromkeys(["grp", "pwd"], USERS),
    "_ssl": SOCKETS,
}


def refusing(reason: str) -> Callable[..., Any]:
    """A function that raises, whatever it is given."""

    def refuse(*args: object, **kwargs: object) -> NoReturn:
        raise RuntimeError(reason) if reason == THREADS else OSError(errno.ENOTSUP, reason)

    return frameless(refuse)


def explain_absence(module: Any, absent: dict[str, str]) -> None:
    """Gives a reason for each of the space-separated names that a module lacks."""
    reasons = {name: reason for reason, names in absent.items() for name in names.split()}

    def lacks(name: str) -> NoReturn:
        reason = f": {reasons[name]}" if name in reasons else ""
        raise AttributeError(f"module {module.__name__!r} has no attribute {name!r}{reason}")

    module.__getattr__ = frameless(lacks)


class LastFinder:
    """Says why a module that nothing else found cannot be had."""

    @staticmethod
    @frameless
    def find_spec(name: str, path: object = None, target: object = None) -> None:
        # Above the wrapper and `_find_spec` is an import, or else code that is only asking.
        if name in _MODULES and sys._getframe(3).f_code.co_name == "_find_and_load_unlocked":
            raise ModuleNotFoundError(f"No module named {name!r}: {_MODULES[name]}", name=name)


def reason_for(error: BaseException | None) -> str | None:
    """What the sandbox lacks, if that is the error or its stated cause."""
    seen = set()
    while error is not None and id(error) not in seen:
        seen.add(id(error))
        # Some errors, such as urllib's, carry their cause as an argument.
        parts = [part for arg in error.args for part in getattr(arg, "args", None) or [arg]]
        for reason in REASONS:
            if any(isinstance(part, str) and reason in part for part in parts):
                return reason
        # `raise ... from None` rewords an error, as tarfile does for a missing lzma.
        error = error.__cause__ or (error.__context__ if error.__suppress_context__ else None)
    return None
