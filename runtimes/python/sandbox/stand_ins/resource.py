"""Limits on resources. The run's own cannot be read or lowered from inside."""

RLIM_INFINITY = -1
RLIMIT_CPU = 0
RLIMIT_FSIZE = 1
RLIMIT_DATA = 2
RLIMIT_STACK = 3
RLIMIT_CORE = 4
RLIMIT_NOFILE = 7
RLIMIT_AS = 9

error = OSError


def getrlimit(resource: int, /) -> tuple[int, int]:
    return RLIM_INFINITY, RLIM_INFINITY


def setrlimit(resource: int, limits: tuple[int, int], /) -> None:
    """Accepts what changes nothing: a deeper stack, no core dumps, or no limit."""
    if resource not in (RLIMIT_STACK, RLIMIT_CORE) and limits[0] != RLIM_INFINITY:
        raise ValueError("limits cannot be lowered from inside this sandbox")
