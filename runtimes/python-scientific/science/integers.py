"""64-bit integers from numpy, as on the machines that the user's code was written for.

The patch makes int64 the default of numpy's C code. That leaves its names for the default, and two
kinds of result that the library needs in 32 bits: indices, and the draws of the older generator.
"""

from typing import Any

from science import indices
from science.callers import Function, replace
from science.widening import after_first, first, whole, wide

np: Any
"""numpy, once it has been imported."""


def adapt_numpy(numpy: Any) -> None:
    global np
    np = numpy
    indices.rename({"int_": np.int64, "uint": np.uint64})
    np.sctypeDict["int"] = np.int64
    # These are the dtypes that an array's `repr` does not name.
    unnamed = np._core.arrayprint._typelessdata
    unnamed[unnamed.index(indices.index)] = np.int64
    # These are the types that `genfromtxt` tries for a column.
    guesses = np.lib._iotools.StringConverter._mapper
    guesses[:] = [guess for guess in guesses if guess[0] is not indices.index]

    replace(np.ndarray, "argmax argmin argpartition argsort nonzero searchsorted", whole)
    replace(np.matrix, "argmax argmin", whole)
    replace(np, "argmax argmin argpartition argsort argwhere bincount count_nonzero", whole)
    replace(np, "digitize flatnonzero lexsort mask_indices nanargmax nanargmin nonzero", whole)
    replace(np, "ravel_multi_index searchsorted unravel_index", whole)
    replace(np, "tril_indices tril_indices_from triu_indices triu_indices_from", whole)
    replace(np, "intersect1d unique unique_all unique_counts unique_inverse", after_first)
    replace(np, "histogram", first)
    replace(np, "where", _where)
    replace(np.linalg, "matrix_rank", whole)


def adapt_strings(strings: Any) -> None:
    replace(strings, "count find index rfind rindex str_len", whole)


def adapt_masked_arrays(ma: Any) -> None:
    replace(ma.MaskedArray, "argmax argmin argsort count nonzero", whole)
    replace(ma, "argmax argmin argsort count count_masked nonzero", whole)
    replace(ma, "unique", after_first)
    replace(ma, "where", _where)


def adapt_random(random: Any) -> None:
    generator = random.RandomState
    served = {
        "binomial geometric hypergeometric logseries multinomial negative_binomial": whole,
        "poisson random_integers": whole,
        "choice permutation": _from_population,
        "randint": _randint,
        "zipf": _zipf,
    }
    for names, own in served.items():
        replace(generator, names, own)
        for name in names.split():
            # The module's functions are the methods of one generator.
            setattr(random, name, getattr(random.mtrand._rand, name))
    replace(random.Generator, "choice", _choice)


def _where(original: Function, /, *args: Any, **kwargs: Any) -> Any:
    result = original(*args, **kwargs)
    return wide(result) if len(args) == 1 else result


def _from_population(original: Function, generator: Any, /, *args: Any, **kwargs: Any) -> Any:
    """A draw from an array has that array's dtype. A number stands for a range."""
    result = original(generator, *args, **kwargs)
    population = args[0] if args else kwargs["a"]
    return wide(result) if isinstance(population, (int, np.integer)) else result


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


def _choice(
    original: Function,
    generator: Any,
    a: Any,
    size: Any = None,
    replace: bool = True,
    p: Any = None,
    axis: int = 0,
    shuffle: bool = True,
) -> Any:
    """Draws distinct numbers by Floyd's method, as numpy does, but with a counter of over 32 bits."""
    is_large = isinstance(a, (int, np.integer)) and a >= 2**31
    if replace or p is not None or not is_large:
        return original(generator, a, size, replace, p, axis, shuffle)
    chosen = np.empty(1 if size is None else size, np.int64)
    seen: dict[int, None] = {}
    for last in range(int(a) - chosen.size, int(a)):
        drawn = int(generator.integers(last, endpoint=True))
        seen[last if drawn in seen else drawn] = None
    order = list(seen)
    for last in range(len(order) - 1 if shuffle else 0, 0, -1):
        other = generator.integers(last, endpoint=True)
        order[last], order[other] = order[other], order[last]
    chosen.flat = order
    return order[0] if size is None else chosen


def _zipf(original: Function, generator: Any, a: Any, size: Any = None) -> Any:
    """Draws by rejection, as numpy does, but without rejecting what needs more than 32 bits."""
    if np.ndim(a) or not 1 < a < 1025:
        return wide(original(generator, a, size))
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
