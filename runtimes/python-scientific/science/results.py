"""The everyday functions of pandas, scipy and scikit-learn whose indices the user's code gets in 64 bits."""

from typing import Any

from science.callers import replace
from science.widening import each, first, whole


def adapt_pandas(pd: Any) -> None:
    for owner in (pd.Series, pd.Index, pd.RangeIndex, pd.MultiIndex):
        replace(owner, "argmax argmin argsort searchsorted", whole)
        replace(owner, "factorize", first)
    replace(pd.Index, "get_indexer get_indexer_for get_indexer_non_unique", whole)
    replace(pd.DatetimeIndex, "indexer_at_time indexer_between_time", whole)
    replace(pd.MultiIndex, "get_locs", whole)
    replace(pd, "factorize", first)
    replace(pd, "cut qcut", whole)


def adapt_optimize(optimize: Any) -> None:
    replace(optimize, "linear_sum_assignment", whole)


def adapt_signal(signal: Any) -> None:
    replace(signal, "argrelextrema argrelmax argrelmin find_peaks_cwt peak_prominences", whole)
    replace(signal, "find_peaks", first)


def adapt_spatial(spatial: Any) -> None:
    for tree in (spatial.cKDTree, spatial.KDTree):
        replace(tree, "count_neighbors query query_ball_point query_pairs", whole)


def adapt_special(special: Any) -> None:
    replace(special, "factorial factorial2 factorialk", whole)


def adapt_preprocessing(preprocessing: Any) -> None:
    replace(preprocessing.LabelEncoder, "fit_transform transform", whole)


def adapt_forests(ensemble: Any) -> None:
    replace(ensemble._forest.BaseForest, "apply", whole)


def adapt_splitters(model_selection: Any) -> None:
    for splitter in ("GroupShuffleSplit", "ShuffleSplit", "StratifiedShuffleSplit"):
        replace(getattr(model_selection, splitter), "split", each)


def adapt_clustering(cluster: Any) -> None:
    for model in (
        cluster.AgglomerativeClustering,
        cluster.Birch,
        cluster.DBSCAN,
        cluster.MeanShift,
    ):
        replace(model, "fit_predict", whole)


def adapt_datasets(datasets: Any) -> None:
    replace(datasets, "make_circles make_moons", whole)


def adapt_metrics(metrics: Any) -> None:
    replace(metrics, "multilabel_confusion_matrix precision_recall_fscore_support", whole)
    replace(metrics, "pairwise_distances_argmin pairwise_distances_argmin_min", whole)


def adapt_neighbors(neighbors: Any) -> None:
    replace(neighbors._base.KNeighborsMixin, "kneighbors", whole)
    for tree in (neighbors.BallTree, neighbors.KDTree):
        replace(tree, "query", whole)
