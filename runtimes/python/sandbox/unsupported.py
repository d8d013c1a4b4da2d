"""What the sandbox cannot do, refused in words that do not blame the code.

Each refusal has the type that a library would catch in order to do without.
"""

import errno
import sys
from collections.abc import Callable
from typing import Any, NoReturn

from sandbox import system
from sandbox.frames import frameless

FORKS = "fork and multiprocessing are unsupported in this sandbox"
NAMED_PIPES = "named pipes are unsupported in this sandbox"
NATIVE = "native extensions are unsupported in this sandbox"
SIGNALS = "signals are unsupported in this sandbox"
SOCKETS = "sockets are unsupported in this sandbox"
THREADS = "threads that must take turns are unsupported in this sandbox"
USERS = "other users are unsupported in this sandbox"
VIRTUAL = "virtual environments are unsupported in this sandbox"
SCIENTIFIC = (
    "it is in the scientific build, which the user can add with "
    "`fumehood install python --scientific`"
)
REASONS = (FORKS, NAMED_PIPES, NATIVE, SIGNALS, SOCKETS, THREADS, USERS, VIRTUAL, SCIENTIFIC)

SCIENTIFIC_MODULES = "PIL lxml matplotlib numpy pandas scipy seaborn sklearn statsmodels".split()

MODULES = {
    **dict.fromkeys(sys.stdlib_module_names, NATIVE),
    **dict.fromkeys(
        "Crypto cffi cryptography cv2 duckdb gmpy2 grpc h5py jax numba orjson polars psutil "
        "psycopg2 pyarrow pydantic_core shapely skimage tensorflow torch xgboost z3".split(),
        NATIVE,
    ),
    **dict.fromkeys([] if system.IS_SCIENTIFIC else SCIENTIFIC_MODULES, SCIENTIFIC),
    **dict.fromkeys("_multiprocessing _posixshmem _posixsubprocess".split(), FORKS),
    **dict.fromkeys(["ensurepip", "venv"], VIRTUAL),
    "_ssl": SOCKETS,
}
"""Why each of some modules is not there, if it is not."""


def refusing(reason: str) -> Callable[..., Any]:
    """A function that raises, whatever it is given."""

    def refuse(*args: object, **kwargs: object) -> NoReturn:
        raise OSError(errno.ENOTSUP, reason)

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
        if name in MODULES and sys._getframe(3).f_code.co_name == "_find_and_load_unlocked":
            raise ModuleNotFoundError(f"No module named {name!r}: {MODULES[name]}", name=name)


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
