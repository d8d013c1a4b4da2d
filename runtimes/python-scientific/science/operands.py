"""Widens indices before they reach the arithmetic in C that the patch does not check."""

import sys
from typing import Any

from science import indices
from science.callers import Function, replace


def adapt_numpy(np: Any) -> None:
    replace(np, "einsum", _on_wide_operands)
    replace(np.ufunc, "at", _on_wide_target)


def adapt_signal(signal: Any) -> None:
    replace(signal, "convolve convolve2d correlate correlate2d", _on_wide_operands)


def adapt_filters(ndimage: Any) -> None:
    """Gives a filter of indices a wide result, unless the caller has chosen its dtype."""
    get_output = ndimage._ni_support._get_output

    def wide_output(output: Any, input: Any, *args: Any, **kwargs: Any) -> Any:
        return get_output(output, _widened(input) if output is None else input, *args, **kwargs)

    ndimage._ni_support._get_output = wide_output


def adapt_sparse(sparse: Any) -> None:
    """Widens the values of the user's matrices, and the result of any operation on indices."""
    for base in sparse._bsr._bsr_base, sparse._compressed._cs_matrix, sparse._coo._coo_base:
        replace(base, "__init__", _of_wide_values)
    upcast = sparse._sputils.upcast

    def result_type(*dtypes: Any) -> Any:
        if not any(getattr(dtype, "type", dtype) is indices.index for dtype in dtypes):
            return upcast(*dtypes)
        # One dtype alone is for a change of format, which computes nothing.
        return indices.index if len(dtypes) == 1 else upcast(indices.np.int64, *dtypes)

    for name, module in sys.modules.items():
        if name.startswith("scipy.sparse.") and vars(module).get("upcast") is upcast:
            vars(module)["upcast"] = result_type


def _widened(value: Any) -> Any:
    has_indices = getattr(getattr(value, "dtype", None), "type", None) is indices.index
    return value.astype("int64") if has_indices else value


def _on_wide_operands(original: Function, /, *args: Any, **kwargs: Any) -> Any:
    named = {name: one if name == "out" else _widened(one) for name, one in kwargs.items()}
    return original(*map(_widened, args), **named)


def _on_wide_target(original: Function, ufunc: Any, target: Any, /, *args: Any) -> None:
    wide = _widened(target) if isinstance(target, indices.np.ndarray) else target
    original(ufunc, wide, *args)
    if wide is not target:
        target[...] = wide


def _of_wide_values(
    original: Function, matrix: Any, /, arg1: Any, *args: Any, **kwargs: Any
) -> None:
    """Makes a matrix. `arg1` is its values, or a tuple that starts with them."""
    is_tuple = isinstance(arg1, tuple) and len(arg1) > 0
    values = (_widened(arg1[0]), *arg1[1:]) if is_tuple else _widened(arg1)
    original(matrix, values, *args, **kwargs)
