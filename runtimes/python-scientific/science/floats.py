"""Refuses to promise floating-point errors, for which WebAssembly has no flags."""

from typing import Any

from science.callers import Function, replace

REFUSAL = (
    "numpy cannot raise floating-point errors in this sandbox, which has no flags for them: "
    "a result is just inf or nan, so test it with np.isfinite"
)


def adapt_numpy(np: Any) -> None:
    replace(np, "seterr", _unless_raising)
    replace(np.errstate, "__init__", _unless_raising)


def _unless_raising(original: Function, /, *args: Any, **kwargs: Any) -> Any:
    if any(action in ("raise", "call") for action in (*args, *kwargs.values())):
        raise NotImplementedError(REFUSAL)
    return original(*args, **kwargs)
