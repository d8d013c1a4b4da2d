"""Prints vectors.json: what scipy, statsmodels and numpy give for each statistic.

pip install numpy==2.4.6 scipy==1.17.1 statsmodels==0.15.0; python vectors.py > vectors.json
"""

import json
import math
import random
import warnings
from collections.abc import Iterator
from fractions import Fraction
from typing import Any

import numpy as np
from scipy import stats
from statsmodels.stats.contingency_tables import mcnemar
from statsmodels.stats.inter_rater import cohens_kappa
from statsmodels.stats.proportion import confint_proportions_2indep, proportion_confint

Case = tuple[str, Any, list[Any]]
SIZES = [1, 2, 3, 10, 59, 1000, 100_000, 1_000_000]


def counts() -> Iterator[Case]:
    for n in SIZES:
        for k in sorted({0, 1, n // 7, n // 2, n - 1, n}):
            yield "wilson", [k, n], list(proportion_confint(k, n, method="wilson"))
            yield "exact", [k, n], list(proportion_confint(k, n, method="beta"))
            yield "upper_bound", [k, n], [stats.beta.ppf(0.95, k + 1, n - k) if k < n else 1]
    for share, n in [(0, 2), (1, 5), (0.25, 3), (0.6, 7)]:
        interval = proportion_confint(share * n, n, method="wilson")
        yield "wilson_of_share", [share, n], list(interval)
    for k, n in [(0, 1), (0, 10), (10, 10), (7, 31), (40_000, 100_000)]:
        for j, m in [(1, 1), (0, 20), (56, 70)]:
            interval = confint_proportions_2indep(k, n, j, m, method="newcomb")
            yield "newcombe", [k, n, j, m], list(interval)
    few = [(a, b) for a in (0, 1, 2, 5, 6, 40) for b in (0, 1, 2, 6, 41)]
    for a, b in [*few, (0, 900), (300, 1100), (49_700, 50_300), (490_000, 510_000)]:
        yield "mcnemar", [a, b], [mcnemar([[3, a], [b, 4]], exact=True).pvalue]
    for c, n in [(0, 1), (1, 1), (0, 5), (2, 5), (5, 5), (1, 200), (37, 200), (1500, 3000)]:
        for k in sorted({1, min(2, n), n // 2 + 1, n}):
            none, every = (Fraction(math.comb(m, k), math.comb(n, k)) for m in (n - c, c))
            assert math.isclose(stats.hypergeom.pmf(0, n, c, k), none, abs_tol=1e-12)
            yield "pass_k", [c, n, k], [1 - none, every]


def pooled(scores: Any, trials: Any, axis: int) -> Any:
    return scores.sum(axis) / trials.sum(axis)


def samples() -> Iterator[Case]:
    source = random.Random(7)
    for size in [1, 2, 3, 20, 21, 60]:
        x = np.array([round(source.lognormvariate(5, 2), 3) for _ in range(size)])
        summary = [x.mean(), x.std(ddof=1), x.min(), np.median(x), np.quantile(x, 0.95), x.max()]
        yield "distribution", x.tolist(), summary
    for seed, size, resamples in [(0, 2, 9999), (0, 37, 9999), (1, 60, 999), (2**63 + 5, 25, 999)]:
        trials = [source.randint(1, 40) for _ in range(size)]
        scores = [source.randint(-n * (seed % 2), n) for n in trials]
        result = stats.bootstrap(
            (scores, trials),
            pooled,
            paired=True,
            method="percentile",
            n_resamples=resamples,
            rng=np.random.default_rng(seed),
        )
        yield "bootstrap", [seed, resamples, scores, trials], list(result.confidence_interval)
    # So large a bound makes the generator reject some draws.
    draws = np.random.default_rng(3).integers(0, 3_000_000_000, 20)
    yield "draws", [3, 3_000_000_000], draws.tolist()
    tables = [[[20, 5], [10, 15]], [[4, 0], [0, 0]], [[0, 3], [3, 0]], [[5, 0], [0, 2]]]
    for table in [*tables, [[9, 1, 0], [2, 7, 3], [0, 0, 0]]]:
        yield "kappa", table, [cohens_kappa(np.array(table), return_results=False)]


def main() -> None:
    warnings.simplefilter("ignore", RuntimeWarning)
    lines = [
        json.dumps([name, given, [None if math.isnan(x) else float(x) for x in expected]])
        for name, given, expected in [*counts(), *samples()]
    ]
    print("[\n" + ",\n".join(lines) + "\n]")


if __name__ == "__main__":
    main()
