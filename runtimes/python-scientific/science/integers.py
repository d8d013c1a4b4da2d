"""64-bit integers from numpy, as on the machines that the user's code was written for.

The patch makes int64 the default of numpy's C code. That leaves its names for the default, and two
kinds of result that the library needs in 32 bits: indices, and the draws of the older generator.
"""

import sys
from typing import Any

from science.callers import Function, replace

np: Any
"""numpy, once it has been imported."""


def adapt_numpy(numpy: Any) -> None:
    global np
    np = numpy
    defaults = {"int_": np.int64, "uint": np.uint64}
    for name, module in sys.modules.items():
        if name.partition(".")[0] == "numpy":
            vars(module).update((key, defaults[key]) for key in defaults if key in vars(module))
    np.sctypeDict.update(defaults, int=np.int64)
    # These are the dtypes that an array's `repr` does not name.
    unnamed = np._core.arrayprint._typelessdata
    unnamed[unnamed.index(np.int32)] = np.int64
    # These are the types that `genfromtxt` tries for a column.
    guesses = np.lib._iotools.StringConverter._mapper
    guesses[:] = [guess for guess in guesses if guess[0] is not np.int32]

    replace(np.ndarray, "argmax argmin argpartition argsort nonzero searchsorted", _whole)
    replace(np.matrix, "argmax argmin", _whole)
    replace(np, "argmax argmin argpartition argsort argwhere bincount count_nonzero", _whole)
    replace(np, "digitize flatnonzero lexsort mask_indices nanargmax nanargmin nonzero", _whole)
    replace(np, "ravel_multi_index searchsorted unravel_index", _whole)
    replace(np, "tril_indices tril_indices_from triu_indices triu_indices_from", _whole)
    replace(np, "intersect1d unique unique_all unique_counts unique_inverse", _after_first)
    replace(np, "histogram", _first)
    replace(np, "where", _where)
    replace(np.linalg, "matrix_rank", _whole)


def adapt_masked_arrays(ma: Any) -> None:
    replace(ma.MaskedArray, "argmax argmin argsort count nonzero", _whole)
    replace(ma, "argmax argmin argsort count count_masked nonzero", _whole)


def adapt_random(random: Any) -> None:
    generator = random.RandomState
    served = {
        "binomial geometric hypergeometric logseries multinomial negative_binomial": _whole,
        "poisson random_integers": _whole,
        "choice permutation": _from_population,
        "randint": _randint,
        "zipf": _zipf,
    }
    for names, own in served.items():
        replace(generator, names, own)
        for name in names.split():
            # The module's functions are the methods of one generator.
            setattr(random, name, getattr(random.mtrand._rand, name))


def adapt_pandas(pd: Any) -> None:
    for owner in (pd.Series, pd.Index, pd.RangeIndex, pd.MultiIndex):
        replace(owner, "argmax argmin argsort searchsorted", _whole)
        replace(owner, "factorize", _first)
    replace(pd.Index, "get_indexer get_indexer_for", _whole)
    replace(pd, "factorize", _first)
    replace(pd, "cut qcut", _whole)


def adapt_optimize(optimize: Any) -> None:
    replace(optimize, "linear_sum_assignment", _whole)


def adapt_signal(signal: Any) -> None:
    replace(signal, "argrelextrema argrelmax argrelmin", _whole)
    replace(signal, "find_peaks", _first)


def adapt_spatial(spatial: Any) -> None:
    replace(spatial.cKDTree, "query", _after_first)
    replace(spatial.KDTree, "query", _after_first)


def adapt_special(special: Any) -> None:
    replace(special, "factorial factorial2 factorialk", _whole)


def adapt_preprocessing(preprocessing: Any) -> None:
    replace(preprocessing.LabelEncoder, "fit_transform transform", _whole)


def _wide(value: Any) -> Any:
    """The same indices in 64 bits, from an array, a scalar, a series or a tuple of them."""
    if type(value) is tuple:
        return tuple(map(_wide, value))
    is_narrow = getattr(getattr(value, "dtype", None), "type", None) is np.int32
    return value.astype(np.int64) if is_narrow else value


def _whole(original: Function, /, *args: Any, **kwargs: Any) -> Any:
    result = original(*args, **kwargs)
    return result if result is kwargs.get("out") else _wide(result)


def _first(original: Function, /, *args: Any, **kwargs: Any) -> Any:
    first, *rest = original(*args, **kwargs)
    return (_wide(first), *rest)


def _after_first(original: Function, /, *args: Any, **kwargs: Any) -> Any:
    result = original(*args, **kwargs)
    if not isinstance(result, tuple):
        return result
    # A named tuple is made with `_make`.
    return getattr(result, "_make", tuple)((result[0], *map(_wide, result[1:])))


def _where(original: Function, /, *args: Any, **kwargs: Any) -> Any:
    result = original(*args, **kwargs)
    return _wide(result) if len(args) == 1 else result


def _from_population(original: Function, generator: Any, /, *args: Any, **kwargs: Any) -> Any:
    """A draw from an array has that array's dtype. A number stands for a range."""
    result = original(generator, *args, **kwargs)
    population = args[0] if args else kwargs["a"]
    return _wide(result) if isinstance(population, (int, np.integer)) else result


def _randint(
    original: Function,
    generator: Any,
    low: Any,
    high: Any = None,
    size: Any = None,
    dtype: Any = int,
) -> Any:
    if dtype is not int:
        return original(generator, low, high, size, dtype)
    drawn = original(generator, low, high, size, np.int64)
    return drawn if isinstance(drawn, np.ndarray) else int(drawn)


def _zipf(original: Function, generator: Any, a: Any, size: Any = None) -> Any:
    """Draws by rejection, as numpy does, but without rejecting what needs more than 32 bits."""
    if np.ndim(a) or not 1 < a < 1025:
        return _wide(original(generator, a, size))
    wanted = 1 if size is None else int(np.prod(size))
    bound = 2.0 ** (a - 1)
    parts = [np.empty(0)]
    while wanted > 0:
        u, v = generator.random_sample((wanted, 2)).T
        x = np.floor((1 - u) ** (-1 / (a - 1)))
        t = (1 + 1 / x) ** (a - 1)
        parts.append(x[(x < 2.0**63) & (v * x * (t - 1) / (bound - 1) <= t / bound)])
        wanted -= len(parts[-1])
    drawn = np.concatenate(parts).astype(np.int64)
    return int(drawn[0]) if size is None else drawn.reshape(size)
